#include "recipes/numba/toolkit.h"

#include "base/path.h"
#include "finding/commands.h"
#include "replay/compiling.h"
#include "replay/pathfinder.h"

// Below a toolkit, a wheel's folder or a conda environment.
static const char NVVM[] = "nvvm/lib64/libnvvm.so* lib/libnvvm.so*";
static const char NVVM_DLL[] =
    "nvvm/bin/nvvm*.dll nvvm/bin/x64/nvvm*.dll bin/nvvm*.dll bin/x86_64/nvvm*.dll";
static const char LIBDEVICE[] =
    "nvvm/libdevice/libdevice*.bc lib/libdevice*.bc bin/libdevice*.bc libdevice/libdevice*.bc";

const char *numba_cuda_source(const Replay *replay, const char *relative) {
    const Survey *survey = replay->survey;
    const char *path =
        python_find_path(survey->source, survey->python,
                         path_join(replay->arena, "numba_cuda/numba/cuda", relative));
    return path ? source_read_text(survey->source, path) : NULL;
}

// `search` is numba-cuda's cuda_paths.py, or NULL for numba's own target, which knows no wheels.
static Strings toolkits(const Replay *replay, const char *search, bool with_system) {
    Arena *arena = replay->arena;
    const Survey *survey = replay->survey;
    const Python *python = survey->python;
    Strings roots = {0};
    if (search) {
        strings_add(arena, &roots, python_find_path(survey->source, python, "nvidia/cu13"));
        strings_add(arena, &roots, python_find_path(survey->source, python, "nvidia/cuda_nvcc"));
    }
    if (python->kind == PYTHON_CONDA)
        strings_add(arena, &roots,
                    survey->windows ? path_join(arena, python->prefix, "Library") : python->prefix);
    const char *home = survey_folder(survey, "CUDA_HOME");
    home = home ? home : survey_folder(survey, "CUDA_PATH");
    strings_add(arena, &roots, home || !with_system || survey->windows ? home : "/usr/local/cuda");
    return roots;
}

static void advise(const Replay *replay, Finding *finding) {
    Arena *arena = replay->arena;
    const Python *python = replay->survey->python;
    bool conda = replay->trace->from_conda;
    const Version bindings = python_package_version(python, "cuda-bindings");
    const char *specs = conda                    ? "cuda-nvcc cuda-nvrtc"
                        : bindings.part[0] >= 13 ? "numba-cuda[cu13]"
                                                 : "numba-cuda[cu12]";
    finding_fix(arena, finding, text_of(MSG_FIX_INSTALL_NVCC),
                (conda ? command_conda_install
                       : command_pip_install)(arena, python, str_words(arena, specs, " ")));
}

// The toolkit that a library of its own, which the loader has found, belongs to.
static const char *toolkit_around(const Replay *replay, const Object *object) {
    const Source *source = replay->survey->source;
    const char *folder = object && object->path ? source_real_path(source, object->path) : NULL;
    while (folder && !path_is_root(folder)) {
        folder = path_parent(replay->arena, folder);
        if (source_is_folder(source, path_join(replay->arena, folder, "nvvm")))
            return folder;
    }
    return NULL;
}

// Returns the file, or NULL.
static const char *load_nvvm(Replay *replay, Strings roots, bool by_pathfinder) {
    const char *path = replay_first_file(replay, roots, replay->survey->windows ? NVVM_DLL : NVVM);
    if (path) {
        replay_require(replay, replay_ctypes(replay), path, 0, FIRST_USE_FAILS);
        return path;
    }
    const Object *object =
        by_pathfinder ? replay_try(replay, replay_ctypes(replay), "libnvvm.so.4", 0) : NULL;
    object = object ? object : replay_try(replay, replay_ctypes(replay), "libnvvm.so", 0);
    return object ? object->path : NULL;
}

void numba_require_toolkit(Replay *replay) {
    Arena *arena = replay->arena;
    Compiling compiling = {replay};
    const char *search = numba_cuda_source(replay, "cuda_paths.py");
    bool by_pathfinder = str_contains(search, "load_nvidia_dynamic_lib(\"nvrtc\")");
    const Object *nvrtc =
        by_pathfinder ? pathfinder_load(replay, "libnvrtc", FIRST_USE_FAILS) : NULL;
    Strings roots = toolkits(replay, search, !by_pathfinder), absent = {0};
    strings_add(arena, &roots, toolkit_around(replay, nvrtc));
    if (by_pathfinder)
        strings_add(arena, &roots,
                    pathfinder_canary_root(replay, "_dynamic_libs/load_nvidia_dynamic_lib.py"));
    const char *nvvm = load_nvvm(replay, roots, by_pathfinder);
    Strings for_libdevice = toolkits(replay, search, true);
    strings_add(arena, &for_libdevice, search ? NULL : "/usr/lib/nvidia-cuda-toolkit");
    strings_add(arena, &absent, nvvm ? NULL : "NVVM");
    const char *libdevice = replay_first_file(replay, for_libdevice, LIBDEVICE);
    strings_add(arena, &absent, libdevice ? NULL : "libdevice");
    strings_add(arena, &absent, by_pathfinder && !nvrtc ? "NVRTC" : NULL);
    if (absent.count) {
        Finding *finding = compiling_lacks(&compiling, text_list(arena, absent),
                                           !nvvm       ? roots
                                           : libdevice ? (Strings){0}
                                                       : for_libdevice);
        finding->subjects = absent;
        advise(replay, finding);
    }
    replay_infer_cuda(replay);
}
