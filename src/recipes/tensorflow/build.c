#include "recipes/tensorflow/build.h"

#include "base/path.h"
#include "catalog/family_packages.h"

static const char CONFIG_HEADERS[] = "include/third_party/gpus/cuda/cuda_config.h "
                                     "include/external/local_config_cuda/cuda/cuda/cuda_config.h";
static const char CUDNN_HEADERS[] = "include/third_party/gpus/cudnn/include/cudnn_version.h "
                                    "include/external/cuda_cudnn/include/cudnn_version.h";

// The macro of cuda_config.h that holds what follows ".so.".
static const struct {
    const char *stem, *macro;
} SO_VERSION_MACROS[] = {
    {"libcudart", "TF_CUDART_VERSION"},     {"libcublas", "TF_CUBLAS_VERSION"},
    {"libcublasLt", "TF_CUBLAS_VERSION"},   {"libcufft", "TF_CUFFT_VERSION"},
    {"libcurand", "TF_CURAND_VERSION"},     {"libcusolver", "TF_CUSOLVER_VERSION"},
    {"libcusparse", "TF_CUSPARSE_VERSION"}, {"libcudnn", "TF_CUDNN_VERSION"},
};

// Published wheels before 2.14 state only cuDNN's major.
static const struct {
    const char *cuda, *cudnn;
} CUDNN_OF_OLD_WHEELS[] = {{"11.2", "8.1"}, {"11.8", "8.6"}};

static const char *read_first(const Replay *replay, const char *candidates) {
    Strings paths = str_words(replay->arena, candidates, " ");
    const char *text = NULL;
    for (size_t i = 0; !text && i < paths.count; i++)
        text = replay_read(replay, paths.items[i]);
    return text;
}

// A macro's number or string; NULL where it is absent or empty.
static const char *macro_value(Arena *arena, const char *header, const char *macro) {
    const char *rest = str_after(header, str_format(arena, "#define %s ", macro));
    const char *value = rest ? str_until(arena, rest + (*rest == '"'), "\"\n") : NULL;
    return str_empty(value) ? NULL : value;
}

// build_info.py holds pairs, as ('key', 'value') or as 'key': 'value'.
static const char *info_value(Arena *arena, const char *info, const char *key) {
    const char *rest = str_after(info, str_format(arena, "'%s'", key));
    return rest ? str_until(arena, rest + strspn(rest, ",: '"), "',)}\n") : NULL;
}

// A build from source carries the same requirements as a published wheel, whatever it used.
static const char *published_metadata(const Replay *replay) {
    const Trace *trace = replay->trace;
    const Source *source = replay->survey->source;
    if (!trace->package || trace->from_conda || str_contains(trace->version, "+"))
        return NULL;
    const char *folder = trace->package->metadata;
    const char *wheel = source_read_text(source, path_join(replay->arena, folder, "WHEEL"));
    if (!str_contains(wheel, "manylinux") && !str_contains(wheel, "win_amd64"))
        return NULL;
    return source_read_text(source, path_join(replay->arena, folder, "METADATA"));
}

TensorflowBuild tensorflow_build(const Replay *replay) {
    Arena *arena = replay->arena;
    TensorflowBuild build = {.release = version_parse(replay->trace->version),
                             .config = read_first(replay, CONFIG_HEADERS),
                             .info = replay_read(replay, TENSORFLOW_BUILD_INFO),
                             .metadata = published_metadata(replay)};
    const char *cuda = info_value(arena, build.info, "cuda_version");
    build.cuda = version_parse(cuda ? cuda : macro_value(arena, build.config, "TF_CUDA_VERSION"));
    // A Windows build states the ending of the DLLs' names: 64_112 for CUDA 11.2.
    if (str_starts(cuda, "64_"))
        build.cuda = so_version(str_format(arena, "cudart%s.dll", cuda));
    build.cpu_only = str_equal(info_value(arena, build.info, "is_cuda_build"), "False");
    build.toolkit = macro_value(arena, build.config, "TF_CUDA_TOOLKIT_PATH");
    return build;
}

const char *tensorflow_soname(Arena *arena, const TensorflowBuild *build, const char *stem) {
    const char *number = NULL;
    for (size_t i = 0; i < COUNT_OF(SO_VERSION_MACROS); i++) {
        if (str_equal(SO_VERSION_MACROS[i].stem, stem))
            number = macro_value(arena, build->config, SO_VERSION_MACROS[i].macro);
    }
    // Slim images delete the headers.
    if (!number && str_equal(stem, "libcudnn"))
        number = info_value(arena, build->info, "cudnn_version");
    if (str_starts(number, "64_"))
        return str_format(arena, "%s%s.dll", stem + strlen("lib"), number);
    if (version_parse(number).count)
        return str_format(arena, "%s.so.%s", stem, number);
    return toolkit_soname(arena, stem, build->cuda.part[0]);
}

// The pin or the floor that the `and-cuda` extra gives a library.
static Version required_version(Arena *arena, const TensorflowBuild *build, const Family *family) {
    const char *package = family_pip_package(arena, family, build->cuda.part[0]);
    const char *rest = str_after(build->metadata, str_format(arena, "Requires-Dist: %s", package));
    const char *range = rest ? str_until(arena, rest, ";\n") : NULL;
    const char *pin = str_after(range, "==");
    return version_head(version_parse(pin ? pin : str_after(range, ">=")), 3);
}

static Version cudnn_in_header(const Replay *replay) {
    Arena *arena = replay->arena;
    const char *header = read_first(replay, CUDNN_HEADERS);
    const char *major = macro_value(arena, header, "CUDNN_MAJOR");
    const char *minor = macro_value(arena, header, "CUDNN_MINOR");
    return version_parse(major && minor ? str_format(arena, "%s.%s", major, minor) : NULL);
}

Version tensorflow_built_for(const Replay *replay, const TensorflowBuild *build,
                             const Family *family) {
    if (family->id == FAMILY_CUDART)
        return version_head(build->cuda, 2);
    Version required = required_version(replay->arena, build, family);
    if (family->product != PRODUCT_CUDNN)
        return required;
    Version declared = cudnn_in_header(replay);
    if (declared.count || required.count)
        return declared.count ? declared : version_head(required, 2);
    for (size_t i = 0; build->metadata && i < COUNT_OF(CUDNN_OF_OLD_WHEELS); i++) {
        if (version_compare(build->cuda, version_parse(CUDNN_OF_OLD_WHEELS[i].cuda)) == 0)
            return version_parse(CUDNN_OF_OLD_WHEELS[i].cudnn);
    }
    return (Version){0};
}
