#include "repair/archive/follow_up.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/shell.h"
#include "base/variables.h"
#include "check/why.h"
#include "finding/commands.h"
#include "repair/archive/cupy_layout.h"

static bool is_reported(Findings findings, const Finding *finding) {
    EACH (known, findings) {
        if ((*known)->code == finding->code && findings_share_subject(*known, finding))
            return true;
    }
    return false;
}

void follow_up_check_loads(const Destination *destination, const Bundle *bundle, Folders folders,
                           Findings *findings) {
    Arena *arena = destination->survey->arena;
    const char *name = ON_WINDOWS ? "PATH" : "LD_LIBRARY_PATH", *folder = folders_loaded(folders);
    const char *rest = variable_nonempty(destination->survey->variables, name);
    WhyRequest request = {.lazy = true};
    request.session.overrides =
        strings_of(arena, str_format(arena, "%s=%s%s%s", name, folder,
                                     rest ? PATH_LIST_SEPARATOR : "", rest ? rest : ""));
    EACH (item, bundle->items) {
        bool library =
            is_dll_name(item->path) ||
            (str_equal(path_parent(arena, item->path), "lib") && so_version(item->path).count);
        if (!item->file || !library)
            continue;
        request.file = path_join(arena, folder, path_name(item->path));
        WhyResult result = why_run(arena, &request);
        EACH (entry, result.findings) {
            Finding *finding = *entry;
            if (finding->level != LEVEL_ERROR || is_reported(*findings, finding))
                continue;
            // The installation is sound; what it lacks may well come next.
            finding->level = LEVEL_WARNING;
            PUSH(arena, *findings, finding);
        }
    }
}

void follow_up_name_rivals(Arena *arena, const TargetResult *target, const Bundle *bundle,
                           Folders folders, Findings *findings) {
    EACH (framework, target->components) {
        const UsedLibrary *used = trace_library(framework->trace, bundle->release.kind->family);
        if (!used || path_within(used->library->real_path, folders_loaded(folders)))
            continue;
        Finding *finding = finding_add(arena, findings, CODE_LIBRARY_NOT_ON_PATH, HARMLESS,
                                       SAY(arena, MSG_RIVAL_LOADED, framework->trace->title,
                                           used->library->path, bundle->release.title));
        finding_subject(arena, finding, used->name);
        finding_fix(arena, finding, text_of(MSG_FIX_RIVAL_LOADED), NULL);
    }
}

void follow_up_name_bindings(const Destination *destination, const Bundle *bundle, Folders folders,
                             Findings *findings) {
    Arena *arena = destination->survey->arena;
    const Python *python = destination->python;
    if (!python || python_find_package(destination->survey->source, python, "tensorrt"))
        return;
    const char *tag =
        str_format(arena, "-cp%d%d-", python->version.part[0], python->version.part[1]);
    EACH (item, bundle->items) {
        if (!str_starts(item->path, "share/python/tensorrt-") || !str_contains(item->path, tag))
            continue;
        const char *wheel = path_join(arena, folders.share, str_after(item->path, "/"));
        finding_fix(arena,
                    finding_note(arena, findings, CODE_FRAMEWORK_MISSING,
                                 SAY(arena, MSG_BINDINGS_AT_HAND, bundle->release.title)),
                    NULL, command_pip_install(arena, python, strings_of(arena, wheel)));
    }
}

void follow_up_point_cupy(const Destination *destination, const char *root, const char *folder,
                          Findings *findings) {
    Arena *arena = destination->survey->arena;
    const char *current = survey_cupy_root(destination->survey),
               *laid_out = path_join(arena, root, folder);
    const char *wanted = current ? path_join(arena, current, folder) : NULL;
    if (wanted && source_same_file(destination->survey->source, wanted, laid_out))
        return;
    Finding *note = finding_note(arena, findings, CODE_LIBRARY_NOT_ON_PATH,
                                 SAY(arena, MSG_CUPY_LAYOUT, laid_out));
    finding_fix(arena, note, text_of(MSG_CUPY_BY_VARIABLE),
                shell_set_variable(arena, "CUPY_CUDA_LIB_PATH", root));
    if (wanted && !source_exists(destination->survey->source, wanted))
        finding_fix(arena, note, text_of(MSG_CUPY_BY_LINK),
                    str_format(arena, "mkdir -p %s && ln -s %s %s",
                               quote_shell(arena, path_parent(arena, wanted)),
                               quote_shell(arena, laid_out), quote_shell(arena, wanted)));
}
