#include "ortbuild/sdks.h"

#include "base/path.h"
#include "catalog/releases.h"
#include "inventory/library.h"

#include <string.h>

typedef struct {
    const char *title, *option, *package;
    const char *header, *macros, *library, *function;
    const char *variables, *folders; // where it is usually found
} Kind;

static const Kind CUDNN = {"cuDNN",
                           "--cudnn-home",
                           "cudnn",
                           "cudnn_version.h",
                           "CUDNN_MAJOR CUDNN_MINOR CUDNN_PATCHLEVEL",
                           "libcudnn.so",
                           "cudnnGetVersion",
                           "CUDNN_HOME CUDNN_PATH CUDNN_ROOT",
                           "usr/local/cudnn* opt/cudnn*"};
static const Kind TENSORRT = {
    "TensorRT",
    "--tensorrt-home",
    "TensorRT-*.tar.gz",
    "NvInferVersion.h",
    "NV_TENSORRT_MAJOR NV_TENSORRT_MINOR NV_TENSORRT_PATCH",
    "libnvinfer.so",
    "getInferLibVersion",
    "TENSORRT_HOME TENSORRT_ROOT TRT_ROOT",
    "usr/local/TensorRT* usr/local/tensorrt* opt/TensorRT* opt/tensorrt*"};

typedef struct {
    Trials *trials;
    Product product;
    const Kind *kind;
    SdkContext context;
    const char *home, *header, *library;
    Version header_version;
    Sdk sdk;
} Candidate;

static const char *first_file(const Candidate *candidate, const char *folders, const char *name) {
    Arena *arena = candidate->trials->arena;
    const HostCompiler *compiler = candidate->context.compiler;
    Strings list = str_words(
        arena, str_replace(arena, folders, "MACHINE", compiler ? compiler->machine : "*"), " ");
    EACH (folder, list) {
        Strings found = source_glob(candidate->trials->source, candidate->home,
                                    path_join(arena, *folder, name));
        if (found.count)
            return found.items[0];
    }
    return NULL;
}

static void locate(Candidate *candidate) {
    static const char LIBRARIES[] = "lib64 lib lib/MACHINE-linux-gnu .";
    const Kind *kind = candidate->kind;
    candidate->header = first_file(candidate, "include include/MACHINE-linux-gnu", kind->header);
    // NVIDIA's own instructions name the system's library folder as the home.
    if (!candidate->header && str_starts(candidate->home, "/usr/lib")) {
        Candidate system = *candidate;
        system.home = "/usr";
        candidate->header = first_file(&system, "include include/MACHINE-linux-gnu", kind->header);
    }
    candidate->library = first_file(candidate, LIBRARIES, kind->library);
    if (!candidate->library && str_equal(candidate->home, candidate->context.wheel_home))
        candidate->library = first_file(
            candidate, "lib", str_format(candidate->trials->arena, "%s.*", kind->library));
}

static Finding *fault(Candidate *candidate, Code code, const char *message) {
    return build_error(candidate->trials->arena, &candidate->sdk.faults, code,
                       candidate->kind->title, message);
}

static void advise(Candidate *candidate, Finding *finding) {
    Arena *arena = candidate->trials->arena;
    const Kind *kind = candidate->kind;
    const Toolkit *toolkit = candidate->context.toolkit;
    bool cudnn = kind == &CUDNN;
    const char *cuda =
        cudnn && toolkit ? str_format(arena, " --cuda %d", toolkit->version.part[0]) : "";
    const char *release = cudnn && candidate->context.needs->needs_cudnn_8 ? "==8" : "";
    finding_fix(arena, finding, SAY(arena, MSG_BUILD_GET_SDK, kind->title, kind->option),
                str_format(arena, "ongpu install %s%s%s --prefix ~/%s", kind->package, release,
                           cuda, str_lower(arena, kind->title)));
}

static void look_beside(const Candidate *candidate, const char *file, const char *name,
                        Strings *absent) {
    Arena *arena = candidate->trials->arena;
    if (!source_exists(candidate->trials->source, path_join(arena, path_parent(arena, file), name)))
        PUSH(arena, *absent, name);
}

// TensorRT's plugins and parser come in packages of their own.
static Strings absent_files(const Candidate *candidate) {
    Arena *arena = candidate->trials->arena;
    Strings absent = WORDS(arena, candidate->header ? NULL : candidate->kind->header,
                           candidate->library ? NULL : candidate->kind->library);
    if (absent.count || candidate->kind != &TENSORRT)
        return absent;
    look_beside(candidate, candidate->header, "NvInferPlugin.h", &absent);
    look_beside(candidate, candidate->library, "libnvinfer_plugin.so", &absent);
    if (!request_passes(candidate->trials->request, "--use_tensorrt_oss_parser")) {
        look_beside(candidate, candidate->header, "NvOnnxParser.h", &absent);
        look_beside(candidate, candidate->library, "libnvonnxparser.so", &absent);
    }
    return absent;
}

// Later releases of TensorRT 10 define the macro through another one.
static void check_major_is_plain(Candidate *candidate) {
    Arena *arena = candidate->trials->arena;
    const char *value = str_after(source_read_text(candidate->trials->source, candidate->header),
                                  "define NV_TENSORRT_MAJOR ");
    if (value && !version_parse(value + strspn(value, " ")).count)
        finding_fix(arena,
                    fault(candidate, CODE_BUILD_HEADER_UNREADABLE,
                          SAY(arena, MSG_BUILD_TENSORRT_UNREADABLE,
                              candidate->context.needs->version, candidate->sdk.title)),
                    text_of(MSG_BUILD_OTHER_TENSORRT), NULL);
}

// Through the preprocessor, since the numbers may stand behind other macros.
static Version version_of_header(const Candidate *candidate) {
    Trials *trials = candidate->trials;
    Arena *arena = trials->arena;
    const char *file = trial_file(trials, str_format(arena, "%s-header.c", candidate->kind->title),
                                  str_format(arena, "ongpu %s\n", candidate->kind->macros));
    SubprocessResult result =
        trial_command(trials, WORDS(arena, candidate->context.compiler->cc, "-E", "-P", "-include",
                                    candidate->header, file));
    Strings parts = str_words(arena, str_after(result.output, "ongpu "), " \n");
    return version_parse(strings_join(arena, parts, "."));
}

// Links a program that prints the library's own answer. Unknown where it cannot run here.
static Version ask_library(Candidate *candidate) {
    Trials *trials = candidate->trials;
    Arena *arena = trials->arena;
    const Kind *kind = candidate->kind;
    const char *file =
        trial_file(trials, str_format(arena, "%s-library.c", kind->title),
                   str_format(arena,
                              "int printf(const char *, ...);\nint %s(void);\n"
                              "int main(void) { return printf(\"%%d\\n\", %s()) < 0; }\n",
                              kind->function, kind->function));
    // A name for each pair, because a command's outcome is remembered.
    const char *key =
        str_format(arena, "%s\n%s", candidate->context.compiler->cc, candidate->library);
    char *program = map_get(&trials->outcomes, key);
    if (!program) {
        program = str_format(arena, "%s/version-%d", trials->scratch, (int)trials->outcomes.count);
        map_put(arena, &trials->outcomes, key, program);
    }
    SubprocessResult linked = trial_command(
        trials, WORDS(arena, candidate->context.compiler->cc, file, candidate->library,
                      "-Wl,--allow-shlib-undefined,--disable-new-dtags", "-Xlinker", "-rpath",
                      "-Xlinker", path_parent(arena, candidate->library), "-o", program));
    if (linked.status) {
        Finding *finding = fault(candidate, CODE_LIBRARY_CORRUPT,
                                 SAY(arena, MSG_BUILD_SDK_UNLINKABLE, candidate->library,
                                     candidate->context.compiler->machine));
        finding_evidence(arena, finding, trial_complaint(arena, linked));
        advise(candidate, finding);
        return (Version){0};
    }
    SubprocessResult ran = trial_command(trials, WORDS(arena, program));
    int number = ran.status ? 0 : request_count(str_trim(arena, ran.output));
    // 8907 is 8.9.7; from cuDNN 9 and TensorRT 10 on, the minor has two digits.
    int unit = number < 10000 ? 1000 : 10000;
    return number ? (Version){{number / unit, number % unit / 100, number % 100}, 3} : (Version){0};
}

static void compare_versions(Candidate *candidate, const Library *library) {
    Arena *arena = candidate->trials->arena;
    Version version = ask_library(candidate), header = candidate->header_version;
    version =
        version.count || candidate->sdk.faults.count ? version : version_head(library->version, 3);
    if (!version.count || !header.count ||
        !version_compare(version_head(header, version.count), version))
        return;
    Finding *finding = fault(candidate, CODE_LIBRARY_MIXED,
                             SAY(arena, MSG_BUILD_SDK_MIXED, candidate->kind->title,
                                 version_text(arena, header), version_text(arena, version)));
    finding_evidence(arena, finding, candidate->header);
    finding_evidence(arena, finding, library->real_path);
    advise(candidate, finding);
}

static void check_fit(Candidate *candidate, const Library *library) {
    Trials *trials = candidate->trials;
    Arena *arena = trials->arena;
    const Toolkit *toolkit = candidate->context.toolkit;
    const BuildNeeds *needs = candidate->context.needs;
    const char *title = candidate->sdk.title;
    int major = candidate->header_version.part[0];
    if (toolkit && library->cuda_major && library->cuda_major != toolkit->version.part[0])
        advise(candidate, fault(candidate, CODE_CUDA_MAJOR_MISMATCH,
                                SAY(arena, MSG_BUILD_SDK_OTHER_CUDA, title, candidate->home,
                                    str_number(arena, library->cuda_major), toolkit->title)));
    if (candidate->kind == &CUDNN && needs->needs_cudnn_8 && major > 8)
        advise(candidate, fault(candidate, CODE_LIBRARY_MAJOR_MISMATCH,
                                SAY(arena, MSG_BUILD_NEEDS_CUDNN_8, needs->version, title)));
    if (candidate->kind == &TENSORRT && major &&
        (major < needs->oldest_tensorrt || major > needs->newest_tensorrt))
        build_warning(arena, &candidate->sdk.faults, CODE_BUILD_UNTRIED, title,
                      SAY(arena, MSG_BUILD_UNTRIED, needs->version, title));
    if (candidate->kind == &TENSORRT && needs->greps_tensorrt_major)
        check_major_is_plain(candidate);
    int sm = trials->architectures.count ? trials->architectures.items[0] : 0;
    if (sm && sm < oldest_sm(candidate->product, candidate->header_version))
        finding_fix(arena,
                    fault(candidate, CODE_ARCH_UNSUPPORTED,
                          SAY(arena, MSG_BUILD_SDK_DROPS_GPU, title, str_number(arena, sm))),
                    SAY(arena, MSG_BUILD_GET_OLDER_SDK, candidate->kind->title,
                        first_release_without(candidate->product, sm)),
                    NULL);
}

static void examine(Candidate *candidate) {
    Arena *arena = candidate->trials->arena;
    const Kind *kind = candidate->kind;
    candidate->sdk = (Sdk){candidate->home, kind->title};
    Strings absent = absent_files(candidate);
    if (absent.count) {
        advise(candidate, fault(candidate, CODE_LIBRARY_MISSING,
                                SAY(arena, MSG_BUILD_SDK_PARTIAL, kind->title, candidate->home,
                                    text_list(arena, absent))));
        return;
    }
    if (!candidate->context.compiler)
        return;
    candidate->header_version = version_of_header(candidate);
    if (candidate->header_version.count)
        candidate->sdk.title =
            str_format(arena, "%s %s", kind->title, version_text(arena, candidate->header_version));
    const Library *library = library_describe(candidate->trials->survey, candidate->library);
    compare_versions(candidate, library);
    check_fit(candidate, library);
}

static Strings usual_homes(const Trials *trials, const Kind *kind, SdkContext context) {
    Arena *arena = trials->arena;
    Strings names = str_words(arena, kind->variables, " "), homes = {0};
    EACH (name, names)
        strings_add(arena, &homes, trial_variable(trials, *name));
    Strings shared = WORDS(arena, context.toolkit ? context.toolkit->home : NULL,
                           trial_variable(trials, "CONDA_PREFIX"), "/usr", "/usr/local",
                           kind == &CUDNN ? context.wheel_home : NULL);
    EACH (home, shared)
        strings_add(arena, &homes, *home);
    Strings patterns = str_words(arena, kind->folders, " ");
    EACH (pattern, patterns) {
        Strings found = source_glob(trials->source, "/", *pattern);
        EACH (home, found)
            strings_add(arena, &homes, *home);
    }
    return homes;
}

Sdk sdk_choose(Trials *trials, Product product, SdkContext context) {
    Arena *arena = trials->arena;
    bool cudnn = product == PRODUCT_CUDNN;
    const Candidate blank = {trials, product, cudnn ? &CUDNN : &TENSORRT, context};
    const char *given = cudnn ? trials->request->cudnn_home : trials->request->tensorrt_home;
    Strings homes = given ? strings_of(arena, given) : usual_homes(trials, blank.kind, context);
    Candidate best = blank;
    EACH (home, homes) {
        Candidate candidate = blank;
        candidate.home = source_tidy_path(trials->source, *home);
        locate(&candidate);
        if (!given && !candidate.header && !candidate.library)
            continue;
        examine(&candidate);
        if (!best.home || findings_weight(candidate.sdk.faults) < findings_weight(best.sdk.faults))
            best = candidate;
        if (!best.sdk.faults.count)
            break;
    }
    if (!best.home)
        advise(&best,
               fault(&best, CODE_LIBRARY_MISSING,
                     SAY(arena, MSG_BUILD_SDK_ABSENT, blank.kind->title, text_list(arena, homes))));
    return best.sdk;
}
