// TensorRT's Python bindings link its libraries. Those come from the tensorrt_libs wheel, which
// loads them itself, or from a tarball or deb on the loader's path.
#include "base/path.h"
#include "recipes/recipes.h"
#include "recipes/tensorrt/dlls.h"
#include "replay/nvidia.h"
#include "source/settings.h"

// The wheel opens every library in these folders and hides the failures.
static void load_folder(Replay *replay, const char *folder) {
    if (replay->survey->windows)
        folder = dll_wheel_folder(replay->arena, folder);
    Strings files =
        source_glob(replay->survey->source, folder, replay->survey->windows ? "*.dll" : "lib*");
    EACH (file, files) {
        if (str_contains(path_name(*file), ".so") || is_dll_name(*file))
            replay_try(replay, replay_ctypes(replay), *file, 0);
    }
}

static void import_libraries_wheel(Replay *replay, const char *name) {
    const Survey *survey = replay->survey;
    const char *folder = python_find_package(survey->source, survey->python, name);
    if (!folder)
        return;
    const char *code =
        source_read_text(survey->source, path_join(replay->arena, folder, "__init__.py"));
    Strings wheels = str_words(replay->arena, "cuda_runtime cuda_nvrtc cublas cudnn", " ");
    EACH (wheel, wheels) {
        if (str_contains(code, *wheel))
            load_folder(replay, str_format(replay->arena, "%s/nvidia/%s/lib",
                                           path_parent(replay->arena, folder), *wheel));
    }
    load_folder(replay, folder);
}

static bool import(Replay *replay) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    const Survey *survey = replay->survey;
    const char *module = path_name(trace->folder); // or that of the lean or dispatch runtime
    // From 8.6 the wheel of that name only passes on to the bindings' own.
    const char *bindings = python_find_package(survey->source, survey->python,
                                               str_format(arena, "%s_bindings", module));
    bool passes_on =
        bindings && !python_find_extension(survey->source, survey->python, trace->folder, module);
    trace->folder = passes_on ? bindings : trace->folder;
    const char *code = replay_read(replay, "__init__.py");
    const char *libraries = str_format(arena, "%s_libs", module);
    if (passes_on || str_contains(code, str_format(arena, "import %s", libraries)))
        import_libraries_wheel(replay, libraries);
    else
        load_folder(replay, trace->folder); // older wheels hold the libraries themselves
    replay_set_version(replay, python_string_in(arena, code, "__version__"));
    if (trace->version)
        trace->title = SAY(arena, MSG_NAME_AND_VERSION, module, trace->version);
    if (replay->survey->windows &&
        !python_find_package(survey->source, survey->python, libraries) &&
        !tensorrt_load_dlls(
            replay, python_find_extension(survey->source, survey->python, trace->folder, module)))
        return false;
    trace->entry = replay_import(replay, module, IMPORT_FAILS);
    return trace->entry != NULL;
}

// The wheels for each CUDA overwrite each other, so the library that loads outranks their names.
static void infer_cuda(Replay *replay) {
    Trace *trace = replay->trace;
    const UsedLibrary *used = trace_library(trace, FAMILY_TENSORRT);
    if (used && used->library->cuda_major)
        trace->cuda = (Version){{used->library->cuda_major}, 1};
    EACH (package, replay->survey->python->packages) {
        if (!trace->cuda.count && str_starts((*package)->name, "tensorrt-"))
            trace->cuda = version_parse(str_after((*package)->name, "-cu"));
    }
    replay_infer_cuda(replay);
}

static void use(Replay *replay) {
    Trace *trace = replay->trace;
    Effect raises = {STAGE_DRIVER, VERDICT_FAILS};
    Object *nvinfer = nvidia_linked(replay, trace->entry, "libnvinfer");
    infer_cuda(replay);
    Version built_for = version_head(version_parse(trace->version), 3);
    if (built_for.count)
        PUSH(
            replay->arena, trace->requirements,
            (Requirement){FAMILY_TENSORRT, built_for, version_head(built_for, 2), FIRST_USE_FAILS});
    nvidia_open_driver(replay, nvinfer ? nvinfer : trace->entry, raises, raises);
    nvidia_use_tensorrt(replay, nvinfer, FIRST_USE_FAILS);
}

const Recipe TENSORRT = {
    .name = "tensorrt",
    .module = "tensorrt",
    .other_modules = "tensorrt_lean tensorrt_dispatch",
    .packages = "tensorrt tensorrt-cu11 tensorrt-cu12 tensorrt-cu13 nvidia-tensorrt",
    .lends_libraries = true,
    .released_with = FAMILY_TENSORRT,
    .builds = {{11, "tensorrt-cu11"}, {12, "tensorrt-cu12"}, {13, "tensorrt-cu13"}},
    .arm.builds = {{13, false, "tensorrt-cu13"}},
    .arm.server = {MSG_FIX_ARM_TENSORRT},
    .arm.jetson = {MSG_FIX_JETPACK_TENSORRT, "sudo apt-get install python3-libnvinfer"},
    .variables = "TRT_ TENSORRT_",
    .probe.tasks = "product convolution digit",
    .parts = "tensorrt-cu tensorrt-lean tensorrt-dispatch tensorrt-bindings tensorrt-libs",
    .import = import,
    .use = use,
};
