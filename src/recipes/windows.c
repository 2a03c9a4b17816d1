#include "recipes/windows.h"

#include "base/path.h"
#include "finding/commands.h"
#include "loader/windows.h"
#include "machine/places.h"

static void add_dll_folders(Replay *replay, Strings folders) {
    if (version_below(replay->survey->python->version, "3.8"))
        return;
    EACH (folder, folders)
        process_add_dll_folder(replay->process, *folder);
}

void windows_prepare_cupy(Replay *replay, const Cupy *cupy) {
    const Source *source = replay->survey->source;
    const char *root = cupy_cuda_root(replay);
    const char *below = cupy->from_conda                         ? "."
                        : str_contains(cupy->environment, "x64") ? "bin bin/x64"
                                                                 : "bin";
    add_dll_folders(replay, places_below(source, root, below));
    add_dll_folders(replay, places_below(source, cupy->folder, ".data/lib"));
}

static Strings torch_dll_folders(const Replay *replay) {
    Arena *arena = replay->arena;
    const Survey *survey = replay->survey;
    Strings folders = strings_of(arena, replay_path(replay, "lib"));
    strings_add(arena, &folders, path_join(arena, survey->python->prefix, "Library/bin"));
    strings_add(arena, &folders, path_join(arena, survey->python->base_prefix, "Library/bin"));
    bool has_runtime = false;
    EACH (folder, folders)
        has_runtime |= source_glob(survey->source, *folder, "cudart64*.dll").count > 0;
    Version cuda = replay->trace->cuda;
    if (has_runtime || cuda.count < 2)
        return folders;
    const char *toolkit =
        survey_folder(survey, str_format(arena, "CUDA_PATH_V%d_%d", cuda.part[0], cuda.part[1]));
    const char *programs = survey_folder(survey, "ProgramFiles");
    if (!toolkit && programs)
        toolkit = str_format(arena, "%s/NVIDIA GPU Computing Toolkit/CUDA/v%d.%d", programs,
                             cuda.part[0], cuda.part[1]);
    if (toolkit)
        PUSH(arena, folders, path_join(arena, toolkit, "bin"));
    return folders;
}

void windows_prepare_torch(Replay *replay) {
    Strings folders = torch_dll_folders(replay);
    add_dll_folders(replay, folders);
    Strings files = source_glob(replay->survey->source, folders.items[0], "*.dll");
    bool extended = false;
    EACH (file, files) {
        if (replay_try(replay, replay_ctypes(replay), *file, 0))
            continue;
        // Its second try goes by PATH, with its folders in front.
        for (size_t i = folders.count; !extended && i-- > 0;)
            process_prepend_path(replay->process, folders.items[i]);
        extended = true;
        replay_require(replay, NULL, *file, 0, IMPORT_FAILS);
    }
}

void windows_prepare_ctranslate2(Replay *replay) {
    Trace *trace = replay->trace;
    add_dll_folders(replay, strings_of(replay->arena, trace->folder));
    size_t listed = trace->libraries.count;
    Strings files = source_glob(replay->survey->source, trace->folder, "*.dll");
    EACH (file, files)
        replay_require(replay, replay_ctypes(replay), *file, 0, IMPORT_FAILS);
    trace->libraries.count = listed; // its cuDNN is a front without parts, and no installation
}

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

bool windows_prepare_tensorrt(Replay *replay, const char *module) {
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
