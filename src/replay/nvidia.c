#include "replay/nvidia.h"

#include "base/path.h"

typedef enum {
    PART_VITAL,      // without it a convolution aborts, raises or computes wrong numbers
    PART_CORE,       // without it cudnnCreate aborts
    PART_REPORTED,   // without it cuDNN returns an error that the framework may catch
    PART_LEGACY_API, // only callers of the API before cuDNN 8's graphs need it
    PART_OPTIONAL,   // a convolution runs without it
} PartRole;

typedef struct {
    const char *name;
    int major;
    PartRole role;
    const char *opened_by; // another part, or NULL for the front
    const char *since;     // the first release that has it, or NULL
} CudnnPart;

static const CudnnPart CUDNN_PARTS[] = {
    {"ops_infer", 8, PART_VITAL},
    {"cnn_infer", 8, PART_VITAL},
    {"adv_infer", 8, PART_OPTIONAL},
    {"ops_train", 8, PART_OPTIONAL},
    {"cnn_train", 8, PART_OPTIONAL},
    {"adv_train", 8, PART_OPTIONAL},
    {"graph", 9, PART_CORE},
    {"engines_precompiled", 9, PART_VITAL, "graph"},
    {"engines_runtime_compiled", 9, PART_REPORTED, "graph"},
    {"engines_tensor_ir", 9, PART_VITAL, "graph", .since = "9.21"},
    {"heuristic", 9, PART_VITAL, "graph"},
    {"ops", 9, PART_VITAL},
    {"cnn", 9, PART_LEGACY_API},
    {"adv", 9, PART_OPTIONAL},
};

Object *nvidia_linked(Replay *replay, Object *object, const char *stem) {
    Objects queue = {0};
    Map seen = {0};
    if (object)
        PUSH(replay->arena, queue, object);
    for (size_t i = 0; i < queue.count; i++) {
        Requests needs = queue.items[i]->needs;
        EACH (need, needs) {
            if (!(*need)->object || !map_add(replay->arena, &seen, (*need)->name))
                continue;
            if (str_equal(so_stem(replay->arena, (*need)->name), stem))
                return (*need)->object;
            PUSH(replay->arena, queue, (*need)->object);
        }
    }
    return NULL;
}

void nvidia_open_driver(Replay *replay, Object *holder, Effect without_driver, Effect without_gpu) {
    const char *name = survey_library_name(replay->survey, "libcuda.so.1");
    Trace *trace = replay->trace;
    Object *runtime = nvidia_linked(replay, holder, "libcudart");
    Object *caller = runtime ? runtime : holder ? holder : replay->process->program;
    replay_require(replay, caller, name, replay->survey->windows ? OPEN_SYSTEM_FOLDER : 0,
                   without_driver);
    trace->reaches_driver = true;
    trace->without_driver = without_driver;
    trace->without_gpu = without_gpu;
    EACH (used, trace->libraries) {
        if (library_names_equal(used->name, name))
            trace->driver = *used;
    }
}

// A file under a false name is at fault already, and its parts would only repeat that.
static const Library *genuine(Replay *replay, const Object *object) {
    const Library *library = object && object->path && object->request
                                 ? library_describe(replay->survey, object->path)
                                 : NULL;
    return library && !library_poses_as(library, object->request->name) ? library : NULL;
}

// cuDNN 9 asks for its own exact version first, so that it prefers its own parts.
static Strings cudnn_part_names(Arena *arena, const CudnnPart *part, Version version) {
    Strings names = {0};
    for (int count = part->major >= 9 ? 3 : 1; count; count--)
        strings_add(arena, &names,
                    str_format(arena, "libcudnn_%s.so.%s", part->name,
                               version_text(arena, version_head(version, count))));
    if (part->major >= 9)
        PUSH(arena, names, str_format(arena, "libcudnn_%s.so", part->name));
    return names;
}

static Effect effect_of_losing(const CudnnPart *part, CudnnUse use) {
    if (part->role == PART_OPTIONAL || (part->role == PART_LEGACY_API && !use.legacy_api))
        return HARMLESS;
    if (part->role == PART_CORE)
        return (Effect){STAGE_HANDLES, VERDICT_FAILS};
    // The engines that are compiled at run time have been seen to stand in for the precompiled.
    if (use.tries_engines && part->opened_by)
        return (Effect){STAGE_FIRST_USE,
                        str_ends(part->name, "precompiled") ? VERDICT_GPU : VERDICT_UNKNOWN};
    return part->role == PART_REPORTED ? use.on_error : FIRST_USE_FAILS;
}

void nvidia_use_cudnn(Replay *replay, Object *cudnn, CudnnUse use) {
    Arena *arena = replay->arena;
    const Library *front = genuine(replay, cudnn);
    if (!front || !front->version.count)
        return;
    replay->trace->on_cudnn_error = use.on_error;
    int major = front->version.part[0];
    Object *graph = NULL, *core = NULL;
    for (size_t i = 0; i < COUNT_OF(CUDNN_PARTS); i++) {
        const CudnnPart *part = &CUDNN_PARTS[i];
        Object *opener = part->opened_by && graph ? graph : cudnn;
        const Library *own = library_describe(replay->survey, opener->path);
        if (part->major != major || (part->since && !version_at_least(own->version, part->since)))
            continue;
        const char *usual = str_format(arena, "libcudnn_%s.so.%d", part->name, major);
        Strings names =
            cudnn_part_names(arena, part, own->version.count ? own->version : front->version);
        Object *object = replay_require_any(replay, opener, names, usual, OPEN_LAZY,
                                            effect_of_losing(part, use));
        replay_delay_loads(replay, object, effect_of_losing(part, use));
        graph = str_equal(part->name, "graph") ? object : graph;
        core = core ? core : object;
    }
    const Library *flavour = genuine(replay, core);
    const char *cublas = flavour ? toolkit_soname(arena, "libcublasLt", flavour->cuda_major) : NULL;
    if (cublas && flavour->cuda_major != replay->trace->cuda.part[0])
        replay->trace->cudnn_lacks_cublas = !replay_try(replay, core, cublas, OPEN_LAZY);
}

void nvidia_use_nvrtc(Replay *replay, Object *nvrtc, Effect effect) {
    static const char BUILTINS[] = "libnvrtc-builtins.so.";
    const Library *library = genuine(replay, nvrtc);
    if (!library || library->version.count < 2 || version_below(library->version, "11.2"))
        return;
    const char *name = str_format(replay->arena, "%s%s", BUILTINS,
                                  version_text(replay->arena, version_head(library->version, 2)));
    replay_require(replay, nvrtc, name, OPEN_LAZY, effect);
}

// Up to 8.5 the builder tries cuDNN's and cuBLAS's kernels by default; 7 links them.
static void use_tactic_libraries(Replay *replay, Object *nvinfer, const Library *library,
                                 Effect effect) {
    Object *cudnn = nvidia_linked(replay, nvinfer, "libcudnn");
    if (library->version.part[0] == 8) {
        const char *cublas = toolkit_soname(replay->arena, "libcublas", library->cuda_major);
        if (cublas)
            replay_require(replay, nvinfer, cublas, OPEN_LAZY, effect);
        cudnn = replay_require(replay, nvinfer, "libcudnn.so.8", OPEN_LAZY, effect);
    }
    if (effect.verdict != VERDICT_GPU)
        nvidia_use_cudnn(replay, cudnn, (CudnnUse){effect, true});
}

void nvidia_use_tensorrt(Replay *replay, Object *nvinfer, Effect effect) {
    Arena *arena = replay->arena;
    const Library *library = genuine(replay, nvinfer);
    if (!library || library->version.count < 3)
        return;
    if (version_below(library->version, "8.6"))
        use_tactic_libraries(replay, nvinfer, library, effect);
    if (version_below(library->version, "8.2"))
        return;
    const char *version = version_text(arena, version_head(library->version, 3));
    const char *name = str_format(arena, "libnvinfer_builder_resource.so.%s", version);
    // On Windows, one beside the library is given the benefit of the doubt.
    const char *beside = path_join(arena, library->folder, dll_of_soname(arena, name));
    if (replay->survey->windows && source_is_file(replay->survey->source, beside))
        return;
    // Recent releases split the resource by GPU. One of the pieces shows whether they are found.
    Strings pieces =
        source_glob(replay->survey->source, path_parent(arena, library->real_path),
                    str_format(arena, "libnvinfer_builder_resource_sm*.so.%s", version));
    if (pieces.count)
        name = path_name(pieces.items[0]);
    else if (version_at_least(library->version, "10.14"))
        return;
    replay_require(replay, nvinfer, name, OPEN_LAZY, effect);
}
