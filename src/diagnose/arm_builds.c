// Where a GPU build for aarch64 comes from.
#include "base/quote.h"
#include "catalog/gpus.h"
#include "diagnose/arm.h"
#include "diagnose/rules.h"

// A GPU build on PyPI. TensorFlow and CTranslate2 have none, nor has torch before 2.11.
typedef struct {
    const char *framework;
    int cuda_major;
    bool on_jetson; // before JetPack 7 too
    const char *pip;
    const char *glibc, *python; // the oldest of each that it installs on; may be NULL
    GpuTarget code[6];          // none where it runs on whatever its CUDA does
} ArmBuild;

// clang-format off
static const ArmBuild BUILDS[] = {
    {"onnxruntime", 13, false, "onnxruntime-gpu>=1.29", "2.34", "3.11", {{89}, {90, 'a'}, {120, 'a'}, {121, 'a'}}},
    {"torch", 13, false, "torch>=2.11", "2.28", "3.10", {{80}, {90}, {100}, {110}, {120}}},
    {"tensorrt", 13, false, "tensorrt-cu13"},
    {"jax", 12, false, "jax[cuda12]"},
    {"jax", 13, false, "jax[cuda13]"},
    {"cupy", 11, true, "cupy-cuda11x"},
    {"cupy", 12, true, "cupy-cuda12x"},
    {"cupy", 13, false, "cupy-cuda13x"},
    {"chainer", 11, true, "cupy-cuda11x<14"},
    {"chainer", 12, true, "cupy-cuda12x<14"},
};
// clang-format on

bool arm_applies(const Facts *facts) {
    return (facts->glibc && facts->glibc->machine == ELF_AARCH64) ||
           (facts->host && facts->host->jetson_release);
}

static bool has_code_for(const ArmBuild *build, Gpus gpus) {
    EACH (gpu, gpus) {
        bool runs = !gpu->sm || !build->code[0].sm;
        for (size_t i = 0; i < COUNT_OF(build->code) && build->code[i].sm; i++)
            runs |= gpu_runs(gpu->sm, build->code[i]);
        if (!runs)
            return false;
    }
    return true;
}

static bool fits(const Facts *facts, const ArmBuild *build) {
    const Host *host = facts->host;
    if (host && host->jetson_release && build->cuda_major != host->cuda.part[0])
        return false;
    return (build->on_jetson || !jetson_needs_own_builds(host)) &&
           !version_below(facts->glibc->version, build->glibc) &&
           !(facts->python && version_below(facts->python->version, build->python)) &&
           has_code_for(build, facts->visible.gpus);
}

const Build *arm_build(const Facts *facts, int cuda_major) {
    const Trace *trace = facts->trace;
    if (!trace->component)
        return NULL;
    // conda-forge has builds of its own for servers, and its solver knows which.
    if (trace->from_conda && trace->component->recipe->conda_build)
        return facts->host && facts->host->jetson_release
                   ? NULL
                   : recipe_build(trace->component->recipe, cuda_major, oldest_visible_sm(facts));
    for (size_t i = 0; i < COUNT_OF(BUILDS); i++) {
        if (str_equal(BUILDS[i].framework, trace->component->name) &&
            BUILDS[i].cuda_major == cuda_major && fits(facts, &BUILDS[i]))
            return arena_copy(facts->arena, &(Build){cuda_major, BUILDS[i].pip}, sizeof(Build));
    }
    return NULL;
}

void arm_advise_own_build(const Facts *facts, Finding *finding) {
    Arena *arena = facts->arena;
    const Host *host = facts->host;
    const char *name = facts->trace->component->name;
    bool jetson = host && host->jetson_release;
    if (jetson && str_equal(name, "tensorrt")) {
        finding_fix(arena, finding, text_of(MSG_FIX_JETPACK_TENSORRT),
                    "sudo apt-get install python3-libnvinfer");
        return;
    }
    const char *advice =
        jetson ? SAY(arena, MSG_FIX_BUILD_FOR_JETPACK, name, jetpack_title(arena, host))
               : SAY(arena,
                     str_equal(name, "torch")      ? MSG_FIX_ARM_TORCH
                     : str_equal(name, "tensorrt") ? MSG_FIX_ARM_TENSORRT
                                                   : MSG_FIX_ARM_SOURCE,
                     name);
    finding_fix(arena, finding, advice, NULL);
    if (str_equal(name, "onnxruntime"))
        finding_fix(arena, finding, text_of(MSG_FIX_ONGPU_BUILD),
                    "ongpu build onnxruntime --source onnxruntime");
}

bool arm_has_wheels(const Facts *facts, Strings sonames) {
    int cuda = facts->trace->cuda.part[0];
    EACH (soname, sonames) {
        Product product = family_of(*soname)->product;
        bool old_cudnn = product == PRODUCT_CUDNN && (cuda < 12 || so_version(*soname).part[0] < 9);
        if (arm_applies(facts) && (old_cudnn || (product == PRODUCT_TENSORRT && cuda < 13)))
            return false;
    }
    return true;
}
