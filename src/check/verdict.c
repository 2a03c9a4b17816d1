#include "check/verdict.h"

#include "base/path.h"
#include "check/app_findings.h"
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
    if (survey->app)
        return app_start(survey->app, setup);
    if (survey->python && survey->python->windows)
        return verdict_start_windows_python(survey, setup);
    const Binary *binary = survey->program ? store_sound(survey->store, survey->program) : NULL;
    if (binary && (binary->interpreter || binary_is_program(binary)))
        return process_start(setup, survey->program);
    // A library, or an interpreter that is a wrapper script.
    uint16_t own = survey->source->processor.x86_level ? ELF_X86_64 : ELF_AARCH64;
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

Program trial_program_for(const Trial *trial, const CheckRequest *request,
                          const Component *component, const char *provider) {
    Arena *arena = trial->survey->arena;
    Program program = {0};
    if (request->import_first)
        program_import(arena, &program,
                       component_named(arena, trial->components, request->import_first),
                       request->preload);
    program_import(arena, &program, component,
                   request->preload || app_calls_preload(trial->survey, component));
    bool has_provider = strings_contain(recipe_providers(arena, component->recipe), provider);
    program_use(arena, &program, component, has_provider ? provider : NULL);
    return program;
}

const Trace *trial_replay(const Trial *trial, Program program) {
    return program_replay(trial->survey, trial->components, verdict_start_process(trial->survey),
                          program);
}

static ComponentResult judge(const Trial *trial, const Trace *trace) {
    ComponentResult result = {trace};
    Facts facts = trial->facts;
    facts.trace = trace;
    result.findings = diagnose_trace(&facts);
    app_revise_findings(trial->survey, trace, result.findings);
    result.verdict = findings_effect(result.findings).verdict;
    result.minimum_driver = diagnose_minimum_driver(&facts);
    return result;
}

ComponentResult trial_run(const Trial *trial, Program program) {
    return judge(trial, trial_replay(trial, program));
}

static bool loses_gpu(const Finding *finding) {
    return finding->effect.verdict != VERDICT_GPU;
}

bool verdict_is_avoided(const Finding *finding, Findings before, Findings after) {
    EACH (other, after) {
        if (loses_gpu(*other) &&
            (findings_share_subject(*other, finding) || !finding_occurs_in(before, *other)))
            return false;
    }
    return true;
}

// `changed` is the request for the program that has the statement.
static void try_statement(const Trial *trial, ComponentResult *result, const CheckRequest *changed,
                          const char *statement) {
    const Trace *trace = result->trace;
    Findings after =
        trial_run(trial, trial_program_for(trial, changed, trace->component, trace->provider))
            .findings;
    EACH (entry, result->findings) {
        Finding *finding = *entry;
        if (diagnose_depends_on_search(finding) && loses_gpu(finding) &&
            verdict_is_avoided(finding, result->findings, after)) {
            PUSH(trial->survey->arena, finding->unless, statement);
        }
    }
}

static void try_statements(const Trial *trial, ComponentResult *result,
                           const CheckRequest *request) {
    const Component *component = result->trace->component;
    bool avoidable = false;
    EACH (finding, result->findings)
        avoidable |= diagnose_depends_on_search(*finding) && loses_gpu(*finding);
    if (!avoidable || !trial->survey->python || trial->is_script)
        return;
    if (component->recipe->preload && !request->preload) {
        CheckRequest changed = *request;
        changed.preload = true;
        try_statement(trial, result, &changed, component->recipe->preload);
    }
    EACH (other, trial->components) {
        if (request->import_first || *other == component || !(*other)->recipe->lends_libraries)
            continue;
        CheckRequest changed = *request;
        changed.import_first = (*other)->name;
        try_statement(trial, result, &changed,
                      str_format(trial->survey->arena, "import %s", (*other)->module));
    }
}

// What only a provider that nobody asked for lacks is one note.
static void note_other_provider(Arena *arena, ComponentResult *result,
                                const ComponentResult *other) {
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

ComponentResult verdict_for(const Trial *trial, const CheckRequest *request, const Trace *trace) {
    Arena *arena = trial->survey->arena;
    const char *asked = trace->provider;
    Strings providers = trial->is_script ? strings_of(arena, asked)
                                         : recipe_providers(arena, trace->component->recipe);
    ComponentResult result = judge(trial, trace);
    try_statements(trial, &result, request);
    EACH (entry, result.findings) {
        (*entry)->provider = asked;
        if ((request->framework && loses_gpu(*entry)) || level_of((*entry)->effect) == LEVEL_ERROR)
            (*entry)->level = LEVEL_ERROR;
    }
    EACH (name, providers) {
        ComponentResult other =
            str_equal(*name, asked)
                ? result
                : trial_run(trial, trial_program_for(trial, request, trace->component, *name));
        PUSH(arena, result.providers, (ProviderResult){*name, other.verdict});
        if (!str_equal(*name, asked))
            note_other_provider(arena, &result, &other);
    }
    return result;
}
