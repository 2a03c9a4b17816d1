#include "recipes/tensorflow/jit.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/variables.h"
#include "finding/commands.h"

static const char DATA_FOLDER_FLAG[] = "--xla_gpu_cuda_data_dir=";
static const char LIBDEVICE[] = "nvvm/libdevice/libdevice.10.bc";
static const char FIRST_TO_COMPILE_BY_DEFAULT[] = "2.11";
static const char FIRST_TO_SEARCH_WHEEL[] = "2.14";
static const char FIRST_TO_READ_CUDA_HOME[] = "2.20";

// Toolkit folders, relative to the package, with the earliest release that may search each.
static const struct {
    const char *folder, *since;
} ROOTS[] = {
    {"/usr/local/cuda", "2.6"},
    {"/opt/cuda", "2.16"},
    {"cuda", "2.16"},
    {"../../../..", "2.16"}, // the environment's prefix
};

static const char *wheel_root(const Replay *replay, const TensorflowBuild *build) {
    int major = build->cuda.part[0];
    const char *site = path_parent(replay->arena, replay->trace->folder);
    return cuda_wheels(major) != WHEELS_UNIFIED
               ? path_join(replay->arena, site, "nvidia/cuda_nvcc")
               : str_format(replay->arena, "%s/nvidia/cu%d", site, major);
}

static Strings toolkit_roots(const Replay *replay, const TensorflowBuild *build) {
    Arena *arena = replay->arena;
    Strings variables = replay->survey->variables, roots = {0};
    const char *chosen = str_after(variable(variables, "XLA_FLAGS"), DATA_FOLDER_FLAG);
    if (chosen) {
        bool quoted = *chosen == '"' || *chosen == '\'';
        strings_add(arena, &roots, str_until(arena, chosen + quoted, quoted ? "\"'" : " \t\n"));
    }
    if (!version_below(build->release, FIRST_TO_READ_CUDA_HOME))
        strings_add(arena, &roots, variable_nonempty(variables, "CUDA_HOME"));
    strings_add(arena, &roots, build->toolkit);
    if (!version_below(build->release, FIRST_TO_SEARCH_WHEEL))
        strings_add(arena, &roots, wheel_root(replay, build));
    for (size_t i = 0; i < COUNT_OF(ROOTS); i++) {
        if (!version_below(build->release, ROOTS[i].since))
            strings_add(arena, &roots, path_normalize(arena, replay_path(replay, ROOTS[i].folder)));
    }
    return roots;
}

static bool any_holds(const Replay *replay, Strings folders, const char *relative) {
    EACH (folder, folders) {
        if (source_is_file(replay->survey->source, path_join(replay->arena, *folder, relative)))
            return true;
    }
    return false;
}

// Many conda environments set the flag when they are activated.
static bool activation_sets_flag(const Replay *replay) {
    const Survey *survey = replay->survey;
    Strings scripts =
        source_glob(survey->source, survey->python->prefix, "etc/conda/activate.d/*.sh");
    EACH (script, scripts) {
        if (str_contains(source_read_text(survey->source, *script), DATA_FOLDER_FLAG))
            return true;
    }
    return false;
}

static void add_fix(const Replay *replay, const TensorflowBuild *build, Finding *finding) {
    Arena *arena = replay->arena;
    int major = build->cuda.part[0];
    const char *packages =
        cuda_wheels(major) != WHEELS_UNIFIED
            ? str_format(arena, "nvidia-cuda-nvcc-cu%d", major)
            : str_format(arena, "nvidia-cuda-nvcc==%d.* nvidia-nvvm==%d.*", major, major);
    finding_fix(
        arena, finding, text_of(MSG_FIX_TF_INSTALL_COMPILER),
        command_pip_install(arena, replay->survey->python, str_words(arena, packages, " ")));
    if (!version_below(build->release, FIRST_TO_SEARCH_WHEEL))
        return;
    const char *flag = str_format(arena, "%s%s", DATA_FOLDER_FLAG, wheel_root(replay, build));
    finding_fix(arena, finding, NULL, shell_set_variable(arena, "XLA_FLAGS", flag));
}

void tensorflow_find_jit_files(Replay *replay, const TensorflowBuild *build) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    Strings roots = toolkit_roots(replay, build), absent = {0};
    Strings path = str_words(arena, variable(replay->survey->variables, "PATH"), ":");
    if (!any_holds(replay, roots, LIBDEVICE))
        PUSH(arena, absent, path_name(LIBDEVICE));
    if (!any_holds(replay, roots, "bin/ptxas") && !any_holds(replay, path, "ptxas"))
        PUSH(arena, absent, "ptxas");
    if (!absent.count || activation_sets_flag(replay))
        return;
    Finding *finding =
        finding_add(arena, &trace->findings, CODE_JIT_FILES_MISSING, HARMLESS,
                    SAY(arena, MSG_TF_JIT_FILES_MISSING, trace->title, text_list(arena, absent)));
    finding->subjects = absent;
    if (version_below(build->release, FIRST_TO_COMPILE_BY_DEFAULT))
        finding->level = LEVEL_NOTE;
    else
        finding_evidence(arena, finding, text_of(MSG_TF_JIT_IS_DEFAULT));
    if (roots.count)
        finding_evidence(arena, finding, SAY(arena, MSG_TF_JIT_SEARCHED, text_list(arena, roots)));
    add_fix(replay, build, finding);
}
