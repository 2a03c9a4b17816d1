#include "ortbuild/toolchain.h"

#include <limits.h>

typedef struct {
    Trials *trials;
    const Installed *installed;
    const BuildNeeds *needs;
    Toolchain best;
    int weight;
    Strings reasons;
} Search;

// False where no set with these faults can beat the best one, so that no more need be tried.
static bool add(Search *search, Toolchain *set, Findings faults) {
    findings_append(search->trials->arena, &set->faults, faults);
    EACH (fault, faults)
        strings_add(search->trials->arena, &search->reasons, (*fault)->message);
    return findings_weight(set->faults) < search->weight;
}

// The cheap trials come first.
static void consider(Search *search, const Toolkit *toolkit, const HostCompiler *compiler) {
    Trials *trials = search->trials;
    const BuildNeeds *needs = search->needs;
    Toolchain set = {compiler, toolkit};
    if (toolkit && !add(search, &set, toolkit_faults(trials, toolkit, needs)))
        return;
    if (compiler && !add(search, &set, compiler_faults(trials, compiler, needs)))
        return;
    SdkContext context = {toolkit, compiler, needs, search->installed->wheel_cudnn};
    set.cudnn = sdk_choose(trials, PRODUCT_CUDNN, context);
    if (trials->request->tensorrt)
        set.tensorrt = sdk_choose(trials, PRODUCT_TENSORRT, context);
    if (!add(search, &set, set.cudnn.faults) || !add(search, &set, set.tensorrt.faults))
        return;
    if (toolkit && compiler &&
        !add(search, &set, toolkit_faults_with(trials, toolkit, compiler, needs)))
        return;
    search->best = set;
    search->weight = findings_weight(set.faults);
}

// The gcc nearest to the present one that both the source and nvcc take: the likeliest to be
// packaged.
static void advise_gcc(Arena *arena, const Toolchain *set, const BuildNeeds *needs,
                       Finding *fault) {
    int oldest = compiler_oldest_gcc(set->compiler, needs);
    int newest = set->toolkit && set->toolkit->newest_gcc ? set->toolkit->newest_gcc : INT_MAX;
    if (oldest > newest) {
        finding_fix(arena, fault,
                    SAY(arena, MSG_BUILD_NO_GCC_FITS, str_number(arena, oldest),
                        set->toolkit->title, str_number(arena, newest)),
                    NULL);
        return;
    }
    int present = set->compiler->gnu ? set->compiler->version.part[0] : 0;
    int major = present > newest ? newest : present < oldest ? oldest : present;
    if (major == present) // it failed for another reason than its number
        major = present > oldest ? present - 1 : present < newest ? present + 1 : present;
    finding_fix(arena, fault,
                newest == INT_MAX ? SAY(arena, MSG_BUILD_GET_GCC, str_number(arena, oldest))
                                  : SAY(arena, MSG_BUILD_GET_GCC_BETWEEN, str_number(arena, oldest),
                                        str_number(arena, newest), set->toolkit->title),
                str_format(arena, "sudo apt install gcc-%d g++-%d", major, major));
}

Toolchain toolchain_choose(Trials *trials, const Installed *installed, const BuildNeeds *needs) {
    Search search = {trials, installed, needs, .weight = INT_MAX};
    Toolkits toolkits = installed->toolkits;
    HostCompilers compilers = installed->compilers;
    // An empty list gets one round, so that the other faults are still found.
    for (size_t t = 0; (!t || t < toolkits.count) && search.weight; t++) {
        for (size_t c = 0; (!c || c < compilers.count) && search.weight; c++)
            consider(&search, toolkits.count ? toolkits.items[t] : NULL,
                     compilers.count ? compilers.items[c] : NULL);
    }
    Toolchain best = search.best;
    Strings own = {0};
    EACH (fault, best.faults) {
        PUSH(trials->arena, own, (*fault)->message);
        if ((*fault)->code == CODE_BUILD_COMPILER_UNSUPPORTED && !(*fault)->fix.lines.count)
            advise_gcc(trials->arena, &best, needs, *fault);
    }
    EACH (reason, search.reasons) {
        if (!strings_contain(own, *reason))
            PUSH(trials->arena, best.passed_over, *reason);
    }
    return best;
}

// A library that is absent or broken is so for every version, and can be installed.
bool toolchain_blames_version(const Toolchain *set) {
    EACH (fault, set->faults) {
        Code code = (*fault)->code;
        if (code == CODE_BUILD_COMPILER_UNSUPPORTED || code == CODE_LIBRARY_TOO_OLD ||
            code == CODE_LIBRARY_MAJOR_MISMATCH || code == CODE_BUILD_UNTRIED)
            return true;
    }
    return false;
}

const BuildNeeds *toolchain_newest_release(Trials *trials, const Installed *installed,
                                           Version python) {
    const BuildNeeds *release, *best = NULL;
    size_t faults = SIZE_MAX;
    for (size_t i = 0; faults && (release = release_at(i)); i++) {
        if (version_below(python, release->python))
            continue;
        Toolchain set = toolchain_choose(trials, installed, release);
        if (!toolchain_blames_version(&set) && set.faults.count < faults) {
            best = release;
            faults = set.faults.count;
        }
    }
    return best;
}
