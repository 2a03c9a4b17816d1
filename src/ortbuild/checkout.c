#include "ortbuild/checkout.h"

#include "base/path.h"
#include "source/settings.h"
#include "text/text.h"

#include <string.h>

static const char SCRIPT[] = "tools/ci_build/build.py";
static const char OLDEST_VERSION[] = "1.16";

// The files' text, one after the other. An absent one adds nothing.
static const char *read_files(const Source *source, const char *top, const char *names) {
    Strings list = str_words(source->arena, names, " "), texts = {0};
    EACH (name, list)
        strings_add(source->arena, &texts,
                    source_read_text(source, path_join(source->arena, top, *name)));
    return strings_join(source->arena, texts, "\n");
}

// Without comment lines, spaces and quotes, so that a statement has one spelling.
static Strings statements(Arena *arena, const char *text) {
    Strings lines = str_words(arena, text, "\r\n"), kept = {0};
    EACH (line, lines) {
        const char *tight = strings_join(arena, str_words(arena, *line, " \t\""), "");
        if (*tight && *tight != '#')
            PUSH(arena, kept, str_lower(arena, tight));
    }
    return kept;
}

static Version lower(Version a, Version b) {
    return !a.count || (b.count && version_compare(b, a) < 0) ? b : a;
}

// The lowest of the numbers after `marker`: a higher one belongs to an option or another system.
static Version stated(Strings lines, const char *marker) {
    Version found = {0};
    EACH (line, lines)
        found = lower(found, version_parse(str_after(*line, marker)));
    return found;
}

// The same among the conditions that end the configuration.
static Version enforced(Strings lines, const char *marker) {
    Version found = {0};
    for (size_t i = 0; i + 1 < lines.count; i++) {
        if (str_starts(lines.items[i + 1], "message(fatal_error"))
            found = lower(found, version_parse(str_after(lines.items[i], marker)));
    }
    return found;
}

static Version higher(Version a, Version b) {
    return version_compare(a, b) < 0 ? b : a;
}

static Version oldest_python(Strings cmake, Strings script) {
    Version minor =
        higher(stated(script, "required_minor_version="), stated(script, "sys.version_info[1]<"));
    return higher(stated(cmake, "find_package(python"),
                  minor.count ? version_of(3, minor.part[0]) : minor);
}

static void read_needs(const Source *source, Checkout *checkout, const char *script) {
    Arena *arena = source->arena;
    BuildNeeds *needs = &checkout->needs;
    Strings cmake = statements(arena, checkout->cmake);
    needs->cmake = version_text(arena, stated(cmake, "cmake_minimum_required(version"));
    needs->gcc =
        version_text(arena, lower(enforced(cmake, "gnuandcmake_c_compiler_versionversion_less"),
                                  enforced(cmake, "gnuandcmake_cxx_compiler_versionversion_less")));
    needs->cuda =
        version_text(arena, higher(enforced(cmake, "if(cmake_cuda_compiler_versionversion_less"),
                                   stated(cmake, "set(cuda_required_version")));
    needs->python = version_text(arena, oldest_python(cmake, statements(arena, script)));
    Version standard = higher(stated(cmake, "set(cmake_cxx_standard"),
                              stated(cmake, "set(onnxruntime_minimum_cxx_standard_version"));
    needs->cxx_standard = higher(standard, version_of(17, 0)).part[0];
    Strings kernels =
        statements(arena, read_files(source, checkout->top,
                                     "cmake/CMakeLists.txt cmake/onnxruntime_mlas.cmake"));
    needs->instructions = strings_join(arena, kernels, "\n");
    // Later versions still name the function in a comment.
    needs->needs_cudnn_8 = str_contains(
        read_files(source, checkout->top, "onnxruntime/core/providers/cuda/rnn/cudnn_rnn_base.cc"),
        "(cudnnRNNForwardInference(");
}

// Up to 1.16 all providers share one file.
static void read_providers(const Source *source, Checkout *checkout) {
    const char *text = read_files(source, checkout->top,
                                  "cmake/onnxruntime_providers.cmake "
                                  "cmake/onnxruntime_providers_cuda.cmake "
                                  "cmake/onnxruntime_providers_tensorrt.cmake");
    checkout->needs.needs_nvrtc = str_contains(text, "include(cudnn_frontend)");
    checkout->needs.links_nvtx = str_contains(text, "nvToolsExt)");
    checkout->needs.greps_tensorrt_major =
        str_contains(text, "define NV_TENSORRT_MAJOR * +([0-9]+)") &&
        str_contains(text, "math(EXPR NV_TENSORRT_MAJOR") && !str_contains(text, "_ENTERPRISE");
    checkout->splits_own_path =
        str_contains(text, "-Xlinker --version-script=${ONNXRUNTIME_ROOT}/core/providers/cuda/");
}

static Strings quoted_flags(Arena *arena, const char *script) {
    Strings flags = {0}, pieces = str_words(arena, script, "\"'");
    EACH (piece, pieces) {
        if (str_starts(*piece, "--") && !strpbrk(*piece, " \n="))
            strings_add(arena, &flags, *piece);
    }
    return flags;
}

static Strings empty_submodules(const Source *source, const char *top) {
    Strings lines = str_words(source->arena, read_files(source, top, ".gitmodules"), "\r\n"),
            empty = {0};
    EACH (line, lines) {
        const char *path = setting_in(source->arena, str_trim(source->arena, *line), "path", '=');
        if (path && !source_list(source, path_join(source->arena, top, path)).count)
            PUSH(source->arena, empty, path);
    }
    return empty;
}

const char *checkout_read(const Source *source, const char *folder, Checkout *checkout) {
    static const char *const REQUIRED[] = {"VERSION_NUMBER", SCRIPT, "cmake/CMakeLists.txt"};
    Arena *arena = source->arena;
    const char *top = checkout->top = source_real_path(source, folder);
    if (!top)
        return SAY(arena, MSG_CANNOT_READ, folder, file_problem(source_info(source, folder).kind));
    for (size_t i = 0; i < COUNT_OF(REQUIRED); i++) {
        if (!source_read_text(source, path_join(arena, top, REQUIRED[i])))
            return SAY(arena, MSG_BUILD_NOT_A_CHECKOUT, top, REQUIRED[i]);
    }
    Version version = version_parse(str_trim(arena, read_files(source, top, "VERSION_NUMBER")));
    if (version.count < 2)
        return SAY(arena, MSG_BUILD_NO_VERSION, path_join(arena, top, "VERSION_NUMBER"));
    if (version_below(version, OLDEST_VERSION))
        return SAY(arena, MSG_BUILD_VERSION_TOO_OLD, version_text(arena, version), OLDEST_VERSION);
    checkout->needs = *release_near(version);
    checkout->needs.version = version_text(arena, version);
    checkout->script = path_join(arena, top, SCRIPT);
    checkout->cmake = read_files(source, top,
                                 "cmake/CMakeLists.txt cmake/external/cuda_configuration.cmake "
                                 "cmake/onnxruntime_language_standard_versions.cmake");
    const char *script =
        read_files(source, top, "tools/ci_build/build.py tools/ci_build/build_args.py");
    read_needs(source, checkout, script);
    read_providers(source, checkout);
    checkout->flags = quoted_flags(arena, script);
    checkout->finds_cudnn_by_soname = str_contains(
        read_files(source, top, "cmake/external/cuDNN.cmake"), ".so.${CUDNN_MAJOR_VERSION}");
    checkout->empty_submodules = empty_submodules(source, top);
    return NULL;
}

bool checkout_takes(const Checkout *checkout, const char *flag) {
    return strings_contain(checkout->flags, flag);
}
