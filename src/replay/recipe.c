#include "replay/recipe.h"

#include "base/path.h"
#include "finding/commands.h"

static const Framework *const FRAMEWORKS[] = {
#define FRAMEWORK(name) &(name),
#include "recipes/list.def"
#undef FRAMEWORK
};

Frameworks frameworks_all(void) {
    return (Frameworks){FRAMEWORKS, COUNT_OF(FRAMEWORKS)};
}

const Framework *framework_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FRAMEWORKS); i++) {
        if (str_equal(FRAMEWORKS[i]->name, name))
            return FRAMEWORKS[i];
    }
    return NULL;
}

Strings framework_providers(Arena *arena, const Framework *framework) {
    return str_words(arena, framework->providers ? framework->providers : "cuda", " ");
}

static const char *find_module(const Survey *survey, const Framework *framework) {
    const char *folder = python_find_package(survey->source, survey->python, framework->module);
    Strings others = str_words(survey->arena, framework->other_modules, " ");
    for (size_t i = 0; !folder && i < others.count; i++)
        folder = python_find_package(survey->source, survey->python, others.items[i]);
    return folder;
}

Packages framework_packages(const Survey *survey, const Framework *framework) {
    const char *folder = find_module(survey, framework);
    const char *site = folder ? path_parent(survey->arena, folder) : NULL;
    Strings names = str_words(survey->arena, framework->packages, " ");
    Packages found = {0};
    EACH (package, survey->python->packages) {
        if (strings_contain(names, (*package)->name) &&
            (!site || str_equal((*package)->folder, site)))
            PUSH(survey->arena, found, *package);
    }
    return found;
}

bool framework_is_installed(const Survey *survey, const Framework *framework) {
    if (!survey->python || !framework->module)
        return !survey->python && !framework->module;
    return find_module(survey, framework) || framework_packages(survey, framework).count;
}

const Build *framework_build(const Framework *framework, int cuda_major, int sm) {
    for (int i = 0; framework && i < MOST_BUILDS; i++) {
        const Build *build = &framework->builds[i];
        if (build->cuda_major == cuda_major && (!build->newest_sm || sm <= build->newest_sm))
            return build;
    }
    return NULL;
}

// The metadata is there and the module is not: removed by hand, or with a package that shared it.
static void report_absent_module(Replay *replay) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    const Package *package = trace->package;
    const Python *python = replay->survey->python;
    const char *folder = path_join(arena, package->folder, trace->framework->module);
    const char *problem = source_list_problem(replay->survey->source, folder);
    if (problem) {
        finding_add(arena, &trace->findings, CODE_PATH_UNREADABLE,
                    (Effect){STAGE_IMPORT, VERDICT_UNKNOWN},
                    SAY(arena, MSG_CANNOT_READ, folder, problem));
        return;
    }
    // An editable install keeps its code wherever its own import hook says.
    const char *origin = source_read_text(replay->survey->source,
                                          path_join(arena, package->metadata, "direct_url.json"));
    if (str_contains(origin, "\"editable\"")) {
        finding_add(arena, &trace->findings, CODE_PATH_UNREADABLE,
                    (Effect){STAGE_IMPORT, VERDICT_UNKNOWN},
                    SAY(arena, MSG_EDITABLE_INSTALL, package_title(arena, package)));
        return;
    }
    Finding *finding = finding_add(arena, &trace->findings, CODE_PACKAGE_CONFLICT, IMPORT_FAILS,
                                   SAY(arena, MSG_PACKAGE_FILES_GONE, package->name));
    finding_subject(arena, finding, package->name);
    finding_evidence(arena, finding, SAY(arena, MSG_PACKAGE_FILES_GONE_EVIDENCE, folder));
    finding_fix_reinstall(arena, finding, text_of(MSG_FIX_REINSTALL), python, package);
}

static bool import(Replay *replay, const Framework *framework) {
    Survey *survey = replay->survey;
    Trace *trace = replay->trace = NEW(replay->arena, Trace);
    trace->framework = framework;
    trace->title = framework->name;
    trace->process = replay->process;
    if (framework->module) {
        Packages packages = trace->packages = framework_packages(survey, framework);
        trace->folder = find_module(survey, framework);
        replay_set_package(replay, packages.count ? packages.items[0] : NULL);
        if (!trace->folder) {
            report_absent_module(replay);
            return false;
        }
    }
    replay_record(replay, replay->process->startup, IMPORT_FAILS);
    if (framework->module)
        replay_import_hook(replay, trace->folder);
    return framework->import(replay);
}

Trace *framework_replay(Survey *survey, Process *process, const Framework *framework,
                        const char *provider, Scenario scenario) {
    Replay replay = {survey->arena, survey, process, .preload = scenario.preload};
    Trace *first = NULL;
    if (scenario.imported_first && scenario.imported_first != framework) {
        bool usable = import(&replay, scenario.imported_first);
        first = replay.trace;
        first->provider = framework_providers(survey->arena, first->framework).items[0];
        if (usable && scenario.uses_first)
            first->framework->use(&replay);
    }
    bool goes_on = import(&replay, framework);
    Trace *trace = replay.trace;
    trace->provider = provider;
    // An import that raises ends the program, whichever framework it belongs to.
    for (size_t i = 0; first && i < first->faults.count; i++) {
        Effect effect = first->faults.items[i].effect;
        if (effect.verdict == VERDICT_FAILS && effect.stage == STAGE_IMPORT)
            PUSH(survey->arena, trace->faults, first->faults.items[i]);
    }
    if (goes_on)
        framework->use(&replay);
    return trace;
}
