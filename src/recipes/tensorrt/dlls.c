#include "recipes/tensorrt/dlls.h"

#include "base/path.h"
#include "finding/commands.h"
#include "loader/windows.h"
#include "machine/places.h"

static void report_tensorrt_off_path(Replay *replay, const char *name) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    Finding *finding = finding_add(arena, &trace->findings, CODE_LIBRARY_MISSING, IMPORT_FAILS,
                                   SAY(arena, MSG_TENSORRT_WANTS_PATH, trace->title, name));
    finding_subject(arena, finding, name);
    EACH (package, replay->survey->python->packages) {
        if (!str_starts((*package)->name, "tensorrt-") || !str_ends((*package)->name, "-bindings"))
            continue;
        const char *spec =
            str_format(arena, "%s==%s", str_replace(arena, (*package)->name, "-bindings", "-libs"),
                       (*package)->version);
        finding_fix_packages(arena, finding, text_of(MSG_FIX_INSTALL_FITTING),
                             replay->survey->python,
                             (PackageChange){.specs = strings_of(arena, spec)});
        return;
    }
    finding_fix(arena, finding, text_of(MSG_FIX_TENSORRT_ON_PATH), NULL);
}

static bool load_from_folders(Replay *replay, Strings folders, const char *name) {
    EACH (folder, folders) {
        const Source *source = replay->survey->source;
        const char *path = source_match_case(source, path_join(replay->arena, *folder, name));
        if (source_is_file(source, path)) {
            replay_require(replay, replay_ctypes(replay), path, 0, IMPORT_FAILS);
            return true;
        }
    }
    return false;
}

bool tensorrt_load_dlls(Replay *replay, const char *module) {
    Arena *arena = replay->arena;
    const Survey *survey = replay->survey;
    const char *code = replay_read(replay, "__init__.py");
    const Binary *binary = module ? store_sound(survey->store, module) : NULL;
    if (!binary || !str_contains(code, "def find_lib"))
        return true;
    Strings folders = places_listed(survey->source, survey->variables, "PATH", true);
    PUSH(arena, folders,
         path_join(arena, path_parent(arena, replay->trace->folder), "tensorrt.libs"));
    // The list in its source also names libraries that it may do without.
    Strings quoted = str_split(arena, str_after(code, "def find_lib"), "\"");
    EACH (name, quoted) {
        if (!family_of(*name) || load_from_folders(replay, folders, *name))
            continue;
        EACH (needed, binary->needed) {
            if (library_names_equal(*needed, *name) &&
                family_of(*name)->product == PRODUCT_TENSORRT) {
                report_tensorrt_off_path(replay, *name);
                return false;
            }
        }
    }
    return true;
}
