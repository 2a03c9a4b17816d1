// Where a GPU build for aarch64 comes from.
#include "base/quote.h"
#include "catalog/gpus.h"
#include "diagnose/arm.h"
#include "diagnose/rules.h"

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
    for (size_t i = 0; i < MOST_ARM_BUILDS; i++) {
        const ArmBuild *build = &trace->component->recipe->arm.builds[i];
        if (build->pip && build->cuda_major == cuda_major && fits(facts, build))
            return arena_copy(facts->arena, &(Build){cuda_major, build->pip}, sizeof(Build));
    }
    return NULL;
}

void arm_advise_own_build(const Facts *facts, Finding *finding) {
    Arena *arena = facts->arena;
    const Host *host = facts->host;
    const char *name = facts->trace->component->name;
    bool jetson = host && host->jetson_release;
    const Recipe *recipe = facts->trace->component->recipe;
    Advice own = jetson ? recipe->arm.jetson : recipe->arm.server;
    const char *advice =
        own.text ? text_of(own.text)
        : jetson ? SAY(arena, MSG_FIX_BUILD_FOR_JETPACK, name, jetpack_title(arena, host))
                 : SAY(arena, MSG_FIX_ARM_SOURCE, name);
    finding_fix(arena, finding, advice, own.command);
    if (recipe->arm.source.text)
        finding_fix(arena, finding, text_of(recipe->arm.source.text), recipe->arm.source.command);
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
