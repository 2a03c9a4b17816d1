// CuPy compiles every kernel at run time, so CUDA's headers are a run-time dependency.
#include "base/path.h"
#include "base/shell.h"
#include "base/variables.h"
#include "catalog/family_packages.h"
#include "finding/commands.h"
#include "machine/places.h"
#include "machine/shims.h"
#include "recipes/cupy/recipe.h"
#include "replay/pathfinder.h"

static const char HALF_HEADER[] = "cuda_fp16.h", VECTOR_HEADER[] = "vector_types.h";
static const char RUNTIME_HEADER[] = "cuda_runtime.h";

typedef struct {
    Strings folders;
    const char *header; // the one that has to be in them; NULL where CuPy's own copies do
    Effect effect;
} HeaderSearch;

static const char *folder_with(const Replay *replay, Strings folders, const char *header) {
    EACH (folder, folders) {
        if (source_is_file(replay->survey->source, path_join(replay->arena, *folder, header)))
            return *folder;
    }
    return NULL;
}

const char *cupy_cuda_root(const Replay *replay) {
    const Source *source = replay->survey->source;
    const char *chosen = survey_folder(replay->survey, "CUDA_PATH");
    if (chosen && source_exists(source, chosen))
        return chosen;
    if (replay->survey->windows) {
        Strings path = places_listed(source, replay->survey->variables, "PATH", true);
        const char *folder = folder_with(replay, path, "nvcc.exe");
        return folder ? path_parent(replay->arena, folder) : NULL;
    }
    const char *nvcc =
        command_on_path(source, variable(replay->survey->variables, "PATH"), "nvcc", NULL);
    return nvcc ? path_parent(replay->arena, path_parent(replay->arena, nvcc)) : "/usr/local/cuda";
}

static Strings conda_folders(const Replay *replay) {
    const char *prefix = replay->survey->python->prefix;
    Strings folders = source_glob(replay->survey->source, prefix, "targets/*/include");
    PUSH(replay->arena, folders,
         path_join(replay->arena, prefix, replay->survey->windows ? "Library/include" : "include"));
    return folders;
}

static const char *runtime_package(Arena *arena, Version nvrtc) {
    return family_pip_package(arena, family_get(FAMILY_CUDART), nvrtc.part[0]);
}

// The runtime's wheel counts only where it is of NVRTC's own release.
static Strings package_folders(const Replay *replay, const Cupy *cupy, Version nvrtc) {
    Arena *arena = replay->arena;
    if (cupy->from_conda)
        return conda_folders(replay);
    const Package *wheel =
        package_named(replay->survey->python->packages, runtime_package(arena, nvrtc));
    if (!wheel || version_compare(version_head(version_parse(wheel->version), 2),
                                  version_head(nvrtc, 2)) != 0)
        return (Strings){0};
    const char *libraries = family_wheel_folder(arena, family_get(FAMILY_CUDART), nvrtc.part[0]);
    return strings_of(
        arena, str_format(arena, "%s/%s/include", wheel->folder, path_parent(arena, libraries)));
}

static bool takes_package_headers(const Cupy *cupy) {
    return str_contains(cupy->environment, "_get_include_dir_from_conda_or_wheel");
}

// Up to 13 each kernel includes cuda_fp16.h. CuPy bundles some releases of it, but from CUDA 12.2
// on that header includes others, which only the toolkit has.
static HeaderSearch search_without_pathfinder(const Replay *replay, const Cupy *cupy,
                                              Version nvrtc) {
    Arena *arena = replay->arena;
    const Source *source = replay->survey->source;
    const char *bundle =
        str_format(arena, "%s/_core/include/cupy/_cuda/cuda-%d", cupy->folder, nvrtc.part[0]);
    const char *exact = str_format(arena, "%s.%d", bundle, nvrtc.part[1]);
    bool self_contained =
        version_below(cupy->version, "13") || (nvrtc.count >= 2 && version_below(nvrtc, "12.2"));
    HeaderSearch search = {.effect = FIRST_USE_FAILS};
    if (self_contained && (source_is_folder(source, bundle) || source_is_folder(source, exact)))
        return search;
    search.header = source_is_folder(source, exact) ? VECTOR_HEADER : HALF_HEADER;
    if (takes_package_headers(cupy))
        search.folders = package_folders(replay, cupy, nvrtc);
    const char *root = cupy_cuda_root(replay);
    if (root)
        PUSH(arena, search.folders, path_join(arena, root, "include"));
    if (nvrtc.count < 2)
        search.effect.verdict = VERDICT_UNKNOWN;
    return search;
}

// CUDA 12's wheels have a folder each, so an NVRTC from there leads to no toolkit.
static bool lacks_root(const Replay *replay, const Library *nvrtc) {
    const char *chosen = survey_folder(replay->survey, "CUDA_PATH");
    return !(chosen && source_exists(replay->survey->source, chosen)) && nvrtc->cuda_major == 12 &&
           version_at_least(nvrtc->version, "12.2") &&
           path_within(nvrtc->folder, replay->survey->python->install_folder);
}

// 14.0 includes the headers only in kernels for 16-bit floats, and raises only where it has no
// toolkit either. Later releases always raise without them.
static HeaderSearch search_with_pathfinder(Replay *replay, const Cupy *cupy, const Library *nvrtc) {
    Arena *arena = replay->arena;
    HeaderSearch search = {pathfinder_header_folders(replay), RUNTIME_HEADER, FIRST_USE_FAILS};
    if (takes_package_headers(cupy)) {
        search.effect = lacks_root(replay, nvrtc) ? FIRST_USE_FAILS : HARMLESS;
        strings_add(arena, &search.folders,
                    path_join(arena, path_parent(arena, nvrtc->folder), "include"));
    }
    return search;
}

// The toolkit that NVRTC belongs to, where it has the header.
static const char *own_toolkit(const Replay *replay, const Library *nvrtc, const char *header) {
    Arena *arena = replay->arena;
    const char *root = path_parent(arena, nvrtc->folder);
    return folder_with(replay, strings_of(arena, path_join(arena, root, "include")), header) ? root
                                                                                             : NULL;
}

static void add_fix(Replay *replay, Finding *finding, const Cupy *cupy, const Library *nvrtc,
                    const char *header) {
    Arena *arena = replay->arena;
    const Python *python = replay->survey->python;
    const char *root = own_toolkit(replay, nvrtc, header);
    const char *release = version_text(arena, version_head(nvrtc->version, 2));
    const char *advice = text_of(MSG_FIX_INSTALL_HEADERS);
    if (root) {
        finding_fix(arena, finding, text_of(MSG_FIX_CUDA_PATH),
                    shell_set_variable(arena, "CUDA_PATH", root));
    } else if (cupy->from_conda) {
        finding_fix_packages(
            arena, finding, advice, python,
            (PackageChange){.conda = true, .specs = strings_of(arena, "cuda-cudart-dev")});
    } else if (release && (cupy->uses_pathfinder || takes_package_headers(cupy))) {
        const char *name = runtime_package(arena, nvrtc->version);
        const Package *wheel = package_named(python->packages, name);
        const char *wanted = str_format(arena, "%s==%s.*", name, release);
        if (wheel && str_starts(wheel->version, str_format(arena, "%s.", release)))
            finding_fix_reinstall(arena, finding, advice, python, wheel);
        else
            finding_fix_packages(arena, finding, advice, python,
                                 (PackageChange){.specs = strings_of(arena, wanted)});
    } else {
        finding_fix(arena, finding, text_of(MSG_FIX_TOOLKIT_OR_NEWER_CUPY), NULL);
    }
}

// Activation sets the variables through which CuPy finds a conda environment's own headers.
static bool awaits_activation(const Replay *replay, const char *header) {
    const Survey *survey = replay->survey;
    const char *active = survey_folder(survey, "CONDA_PREFIX");
    return survey->python->kind == PYTHON_CONDA &&
           !(active && source_same_file(survey->source, active, survey->python->prefix)) &&
           folder_with(replay, conda_folders(replay), header);
}

void cupy_check_headers(Replay *replay, const Cupy *cupy, const Library *nvrtc) {
    Arena *arena = replay->arena;
    HeaderSearch search = cupy->uses_pathfinder
                              ? search_with_pathfinder(replay, cupy, nvrtc)
                              : search_without_pathfinder(replay, cupy, nvrtc->version);
    if (!search.header || folder_with(replay, search.folders, search.header))
        return;
    bool harmless = search.effect.verdict == VERDICT_GPU;
    bool undecided = search.effect.verdict == VERDICT_UNKNOWN;
    bool inactive = awaits_activation(replay, search.header);
    if (inactive && !harmless)
        search.effect.verdict = VERDICT_UNKNOWN;
    Finding *finding = finding_add(
        arena, &replay->trace->findings, CODE_JIT_FILES_MISSING, search.effect,
        SAY(arena, harmless ? MSG_CUPY_NO_HALF_HEADERS : MSG_CUPY_NO_HEADERS, cupy->title));
    finding_subject(arena, finding, search.header);
    if (search.folders.count)
        finding_evidence(
            arena, finding,
            SAY(arena, MSG_FILE_NOT_IN, search.header, text_list(arena, search.folders)));
    if (undecided)
        finding_evidence(arena, finding, SAY(arena, MSG_NVRTC_RELEASE_UNKNOWN, nvrtc->path));
    if (inactive)
        finding_fix(arena, finding, text_of(MSG_FIX_ACTIVATE_FOR_HEADERS), NULL);
    else
        add_fix(replay, finding, cupy, nvrtc, search.header);
}
