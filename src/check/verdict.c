#include "check/verdict.h"

#include "base/path.h"
#include "loader/windows.h"

// A Store Python's files cannot be read, nor those of a venv's base on a drive out of reach.
Process *verdict_start_windows_python(const Survey *survey, LoaderSetup setup) {
    Arena *arena = survey->arena;
    const Python *python = survey->python;
    const Binary *image = store_sound(survey->store, python->process_image);
    PUSH(arena, setup.assumed, "python3.dll");
    Process *process;
    if (image && image->pe) {
        process = process_start(setup, python->process_image);
    } else {
        PUSH(arena, setup.assumed,
             str_format(arena, "%s.dll", str_replace(arena, python->folder_name, ".", "")));
        PUSH(arena, setup.assumed, "vcruntime140.dll");
        PUSH(arena, setup.assumed, "vcruntime140_1.dll");
        process = process_start_blank_windows(setup, ELF_X86_64, python->base_prefix);
    }
    EACH (folder, python->dll_folders)
        process_add_dll_folder(process, *folder);
    return process;
}

static Process *start_program(const Survey *survey) {
    LoaderSetup setup = survey_loader_setup(survey);
    if (survey->python && survey->python->windows)
        return verdict_start_windows_python(survey, setup);
    const Binary *binary = survey->program ? store_sound(survey->store, survey->program) : NULL;
    if (binary && (binary->interpreter || binary_is_program(binary)))
        return process_start(setup, survey->program);
    // A library, or an interpreter that is a wrapper script.
    uint16_t own = system_processor().x86_level ? ELF_X86_64 : ELF_AARCH64;
    uint16_t machine = binary ? binary->machine : own;
    if (!survey->windows)
        return process_start_blank(setup, machine);
    const char *folder = binary ? path_parent(survey->arena, survey->program) : survey->source->cwd;
    return process_start_blank_windows(setup, machine, folder);
}

Process *verdict_start_process(const Survey *survey) {
    Process *process = start_program(survey);
    // A running process keeps what it has loaded, however that got there. A library loads only
    // after those it needs, so go round until nothing more does.
    for (size_t loaded = 0; loaded != process->loaded.count;) {
        loaded = process->loaded.count;
        EACH (path, survey->mapped) {
            if (family_of(path_name(*path)) && !process_find(process, *path))
                process_open(process, NULL, *path, OPEN_LAZY);
        }
    }
    return process;
}

static const Trace *replay(Trial trial, const char *provider, Scenario scenario) {
    return framework_replay(trial.survey, verdict_start_process(trial.survey), trial.framework,
                            provider, scenario);
}

static FrameworkResult judge(Trial trial, const Trace *trace) {
    FrameworkResult result = {0};
    result.trace = trial.facts.trace = trace;
    result.findings = diagnose_trace(&trial.facts);
    result.verdict = findings_effect(result.findings).verdict;
    result.minimum_driver = diagnose_minimum_driver(&trial.facts);
    return result;
}

FrameworkResult trial_run(Trial trial, const char *provider, Scenario scenario) {
    return judge(trial, replay(trial, provider, scenario));
}

static bool loses_gpu(const Finding *finding) {
    return finding->effect.verdict != VERDICT_GPU;
}

// A fix removes the fault altogether and brings no new one.
static bool is_avoided(const Finding *finding, Findings before, Findings after) {
    EACH (other, after) {
        if (loses_gpu(*other) &&
            (findings_share_subject(*other, finding) || !finding_occurs_in(before, *other)))
            return false;
    }
    return true;
}

static void try_statement(Trial trial, FrameworkResult *result, Scenario scenario,
                          const char *statement) {
    Findings after = trial_run(trial, result->trace->provider, scenario).findings;
    EACH (entry, result->findings) {
        Finding *finding = *entry;
        if (diagnose_depends_on_search(finding) && loses_gpu(finding) &&
            is_avoided(finding, result->findings, after)) {
            PUSH(trial.survey->arena, finding->unless, statement);
            finding->level = LEVEL_WARNING;
        }
    }
}

static void try_statements(Trial trial, FrameworkResult *result, Scenario given) {
    bool avoidable = false;
    EACH (finding, result->findings)
        avoidable |= diagnose_depends_on_search(*finding) && loses_gpu(*finding);
    if (!avoidable || !trial.survey->python)
        return;
    if (trial.framework->preload && !given.preload)
        try_statement(trial, result, (Scenario){given.imported_first, true},
                      trial.framework->preload);
    Frameworks all = frameworks_all();
    for (size_t i = 0; !given.imported_first && i < all.count; i++) {
        const Framework *other = all.items[i];
        if (other != trial.framework && other->lends_libraries &&
            framework_is_installed(trial.survey, other))
            try_statement(trial, result, (Scenario){other, given.preload},
                          str_format(trial.survey->arena, "import %s", other->module));
    }
}

// What only a provider that nobody asked for lacks is one note.
static void note_other_provider(Arena *arena, FrameworkResult *result,
                                const FrameworkResult *other) {
    Finding *note = NULL;
    Findings own = result->findings;
    EACH (entry, other->findings) {
        const Finding *finding = *entry;
        if (!loses_gpu(finding) || finding->code == CODE_PROVIDER_DISABLED)
            continue;
        EACH (subject, finding->subjects) {
            const Family *family = family_of(*subject);
            if (!family || family->product != PRODUCT_TENSORRT || finding_occurs_in(own, finding))
                continue;
            if (!note)
                note =
                    finding_note(arena, &result->findings, finding->code,
                                 SAY(arena, MSG_OTHER_PROVIDER, *subject, other->trace->provider));
            note->provider = other->trace->provider;
            finding_subject(arena, note, *subject);
        }
    }
}

const Trace *verdict_replay(Trial trial, const CheckRequest *request) {
    Strings providers = framework_providers(trial.survey->arena, trial.framework);
    const char *asked =
        strings_contain(providers, request->provider) ? request->provider : providers.items[0];
    return replay(trial, asked, request->scenario);
}

FrameworkResult verdict_for(Trial trial, const CheckRequest *request, const Trace *trace) {
    Arena *arena = trial.survey->arena;
    Strings providers = framework_providers(arena, trial.framework);
    const char *asked = trace->provider;
    FrameworkResult result = judge(trial, trace);
    try_statements(trial, &result, request->scenario);
    EACH (entry, result.findings) {
        (*entry)->provider = asked;
        if (request->framework && loses_gpu(*entry))
            (*entry)->level = LEVEL_ERROR;
    }
    EACH (name, providers) {
        FrameworkResult other =
            str_equal(*name, asked) ? result : trial_run(trial, *name, request->scenario);
        PUSH(arena, result.providers, (ProviderResult){*name, other.verdict});
        if (!str_equal(*name, asked))
            note_other_provider(arena, &result, &other);
    }
    return result;
}
