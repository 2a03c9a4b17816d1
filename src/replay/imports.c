// Importing a component into the replay's process.
#include "base/path.h"
#include "finding/commands.h"
#include "replay/default_reading.h"
#include "replay/recipe.h"

// The metadata is there and the module is not: removed by hand, or with a package that shared it.
static void report_absent_module(Replay *replay) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    const Package *package = trace->package;
    const Python *python = replay->survey->python;
    const char *folder = path_join(arena, package->folder, trace->component->module);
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

static bool run_import(Replay *replay, const Component *component) {
    Trace *trace = replay->trace;
    if (component->module) {
        replay_set_package(replay, trace->packages.count ? trace->packages.items[0] : NULL);
        if (!trace->folder) {
            report_absent_module(replay);
            return false;
        }
    }
    replay_record(replay, replay->process->startup, IMPORT_FAILS);
    if (component->module)
        replay_import_hook(replay, trace->folder);
    return (component->recipe->import ? component->recipe->import : default_import)(replay);
}

Trace *replay_component(Replay *replay, const Component *component) {
    EACH (known, replay->traces) {
        if ((*known)->component == component)
            return *known;
    }
    Trace *importer = replay->trace, *trace = replay->trace = NEW(replay->arena, Trace);
    *trace = (Trace){component, .title = component->name, .folder = component->folder,
                     .packages = component->packages, .process = replay->process};
    trace->provider = recipe_providers(replay->arena, component->recipe).items[0];
    PUSH(replay->arena, replay->traces, trace);
    trace->usable = run_import(replay, component);
    replay->trace = importer;
    return trace;
}

void replay_import_base(Replay *replay, const Component *base, Tie tie) {
    Trace *trace = replay->trace;
    if (base == trace->component)
        return;
    EACH (known, trace->bases) {
        if (known->trace->component == base) {
            known->tie = tie > known->tie ? tie : known->tie;
            return;
        }
    }
    const Trace *imported = replay_component(replay, base);
    PUSH(replay->arena, trace->bases, (Base){imported, tie});
}
