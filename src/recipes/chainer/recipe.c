// Chainer reaches the GPU through CuPy. It hides a failed import of CuPy until to_gpu() raises,
// and does without cuDNN, more slowly, where CuPy cannot load it.
#include "recipes/cupy/recipe.h"
#include "base/shell.h"
#include "base/variables.h"
#include "finding/commands.h"
#include "recipes/recipes.h"
#include "replay/nvidia.h"

// Modules that Chainer imports and that have since been removed from their packages.
static const struct {
    const char *module, *path;
    const char *package, *last_with_it;
    const char *gone_from_python; // from this Python on, no release of the package has it
} REMOVED_MODULES[] = {
    {"numpy.distutils", "numpy/distutils", "numpy", "numpy<2", "3.12"},
    {"pkg_resources", "pkg_resources", "setuptools", "setuptools<81"},
};

static Finding *report_package(Replay *replay, Effect effect, const char *subject,
                               const char *message) {
    Finding *finding = finding_add(replay->arena, &replay->trace->findings, CODE_PACKAGE_CONFLICT,
                                   effect, message);
    finding_subject(replay->arena, finding, subject);
    return finding;
}

static void fix_by_installing(Replay *replay, Finding *finding, const char *requirements) {
    finding_fix_packages(replay->arena, finding, text_of(MSG_FIX_INSTALL_FITTING),
                         replay->survey->python,
                         (PackageChange){.specs = str_words(replay->arena, requirements, " ")});
}

static void check_removed_modules(Replay *replay) {
    Arena *arena = replay->arena;
    const Python *python = replay->survey->python;
    const char *code = replay_read(replay, "_environment_check.py");
    for (size_t i = 0; i < COUNT_OF(REMOVED_MODULES); i++) {
        const char *module = REMOVED_MODULES[i].module, *gone = REMOVED_MODULES[i].gone_from_python;
        if (!str_contains(code, str_format(arena, "\nimport %s", module)) ||
            python_find_package(replay->survey->source, python, REMOVED_MODULES[i].path))
            continue;
        Finding *finding =
            report_package(replay, IMPORT_FAILS, REMOVED_MODULES[i].package,
                           SAY(arena, MSG_NEEDS_MODULE, replay->trace->title, module));
        if (gone && version_at_least(python->version, gone)) {
            finding_evidence(arena, finding, SAY(arena, MSG_MODULE_GONE_FROM_PYTHON, module, gone));
            finding_fix(arena, finding, SAY(arena, MSG_FIX_OLDER_PYTHON, gone), NULL);
        } else {
            fix_by_installing(replay, finding, REMOVED_MODULES[i].last_with_it);
        }
    }
}

// It reads numpy.sctypes as it is imported. CuPy 14 needs NumPy 2, so that has to go back too.
static void check_numpy(Replay *replay, const Cupy *cupy) {
    Arena *arena = replay->arena;
    Version numpy = python_package_version(replay->survey->python, "numpy");
    if (!version_at_least(numpy, "2") ||
        !str_contains(replay_read(replay, "functions/array/as_strided.py"), ".sctypes["))
        return;
    Finding *finding = report_package(
        replay, IMPORT_FAILS, "numpy",
        SAY(arena, MSG_BUILT_FOR_NUMPY_1, replay->trace->title, version_text(arena, numpy)));
    Packages cupys = replay->trace->packages;
    if (!version_at_least(cupy->version, "14") || !cupys.count) {
        fix_by_installing(replay, finding, "numpy<2");
        return;
    }
    finding_evidence(arena, finding, SAY(arena, MSG_CUPY_GOES_BACK_TOO, cupy->title));
    fix_by_installing(replay, finding, str_format(arena, "numpy<2 %s<14", cupys.items[0]->name));
}

static void report_cupy_without_cudnn(Replay *replay, const Cupy *cupy) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    Finding *finding =
        report_package(replay, HARMLESS, CUPY.name,
                       SAY(arena, MSG_CHAINER_CUPY_LACKS_CUDNN, trace->title, cupy->title));
    finding_evidence(arena, finding, text_of(MSG_CUPY_CUDNN_RANGE));
    Strings installed = {0};
    EACH (package, trace->packages)
        PUSH(arena, installed, (*package)->name);
    // cuDNN 8 ends with CUDA 12.
    const char *build = recipe_build(&CHAINER, trace->cuda.part[0] == 11 ? 11 : 12, 0)->pip;
    PackageChange change = {.remove = installed, .specs = str_words(arena, build, " ")};
    if (cupy->from_conda)
        change = (PackageChange){true, .specs = str_words(arena, "cupy<14 cudnn=8", " ")};
    finding_fix_packages(arena, finding, text_of(MSG_FIX_CUPY_WITH_CUDNN), replay->survey->python,
                         change);
}

static bool cudnn_is_switched_off(const Replay *replay) {
    Version value = version_parse(variable(replay->survey->variables, "CHAINER_CUDNN"));
    return value.count && !value.part[0];
}

static void import_cudnn(Replay *replay, const Cupy *cupy) {
    Arena *arena = replay->arena;
    if (cudnn_is_switched_off(replay)) {
        cupy_import_add_on(replay, cupy, "cudnn", false);
        Finding *finding =
            finding_add(arena, &replay->trace->findings, CODE_PROVIDER_DISABLED, HARMLESS,
                        SAY(arena, MSG_CHAINER_CUDNN_OFF, replay->trace->title));
        finding_subject(arena, finding, "CHAINER_CUDNN");
        finding_fix(arena, finding, text_of(MSG_FIX_UNSET),
                    shell_unset_variable(arena, "CHAINER_CUDNN"));
    } else if (!cupy_backend(replay, cupy, "cudnn")) {
        report_cupy_without_cudnn(replay, cupy);
    } else {
        cupy_import_add_on(replay, cupy, "cudnn", true);
    }
}

static bool import(Replay *replay) {
    Trace *trace = replay->trace;
    check_removed_modules(replay);
    // The package that a fix replaces to get another CUDA is CuPy's, never Chainer's.
    trace->packages = recipe_packages(replay->survey, &CUPY);
    Cupy cupy = cupy_find(replay);
    check_numpy(replay, &cupy);
    if (!cupy.folder) {
        trace->cpu_only = text_of(MSG_CHAINER_WITHOUT_CUPY);
        return false;
    }
    replay_import_hook(replay, cupy.folder);
    if (trace->findings.count || !cupy_import(replay, &cupy))
        return false;
    cupy_import_backend(replay, &cupy, "cublas", FIRST_USE_FAILS);
    import_cudnn(replay, &cupy);
    return true;
}

static void use(Replay *replay) {
    Cupy cupy = cupy_find(replay);
    cupy_use(replay, &cupy);
    const UsedLibrary *cudnn = trace_library(replay->trace, FAMILY_CUDNN);
    if (cudnn && !cudnn_is_switched_off(replay))
        nvidia_use_cudnn(replay, process_find(replay->process, cudnn->name),
                         (CudnnUse){FIRST_USE_FAILS, .legacy_api = true});
}

const Recipe CHAINER = {
    .name = "chainer",
    .module = "chainer",
    .packages = "chainer",
    .lends_libraries = true, // cuBLAS, and the cuDNN in CuPy's own folder
    .builds = {{11, "cupy-cuda11x<14"}, {12, "cupy-cuda12x<14"}},
    .arm.builds = {{11, true, "cupy-cuda11x<14"}, {12, true, "cupy-cuda12x<14"}},
    .variables = "CHAINER_",
    .import = import,
    .use = use,
};
