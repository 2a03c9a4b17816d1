#include "repair/plan/needs.h"

// The machine's own faults, which no change to an environment touches.
static bool is_of_machine(const Finding *finding) {
    static const Code CODES[] = {CODE_DRIVER_MISSING,          CODE_DRIVER_KERNEL_MISMATCH,
                                 CODE_DRIVER_LIBRARY_SHADOWED, CODE_KERNEL_MODULE_FAULT,
                                 CODE_GPU_NOT_EXPOSED,         CODE_HARDWARE_UNKNOWN,
                                 CODE_PROVIDER_DISABLED};
    for (size_t i = 0; i < COUNT_OF(CODES); i++) {
        if (finding->code == CODES[i])
            return true;
    }
    return finding->code == CODE_LIBRARY_NOT_ON_PATH && !finding->fix.copies.count;
}

bool finding_is_repairable(const Finding *finding) {
    return finding->effect.verdict != VERDICT_GPU && !is_of_machine(finding);
}

static bool has_gpu(const Draft *draft) {
    return draft->before.host->assumed || draft->before.host->gpus.count;
}

// One framework's libraries come in one go, however many findings ask for them.
static void add_libraries(Arena *arena, Need *need, const Finding *finding) {
    const PackageChange *more = finding->fix.libraries;
    if (!need->change.specs.count) {
        need->change = (PackageChange){more->conda, .alone = true};
        need->reason = finding->message;
    }
    if (need->change.conda != more->conda)
        return; // the next round takes it up
    need->change.folder = more->folder ? more->folder : need->change.folder;
    EACH (spec, more->specs)
        strings_add(arena, &need->change.specs, *spec);
    EACH (file, more->off_path)
        strings_add(arena, &need->change.off_path, *file);
}

static void add_needs(const Draft *draft, const ComponentResult *result, bool upgrade,
                      Needs *needs) {
    Arena *arena = draft->arena;
    Need libraries = {.trace = result->trace}, other_build = libraries;
    Needs mends = {0};
    bool only_other_build = false;
    EACH (entry, result->findings) {
        const Finding *finding = *entry;
        const Fix *fix = &finding->fix;
        if (fix->packages && finding->level != LEVEL_NOTE)
            PUSH(arena, mends, (Need){*fix->packages, finding->message, result->trace});
        // A CPU build on a machine without a GPU is no fault.
        if (!finding_is_repairable(finding) ||
            (finding->code == CODE_CPU_ONLY_PACKAGE && !has_gpu(draft) && !draft->request->install))
            continue;
        if (fix->libraries)
            add_libraries(arena, &libraries, finding);
        if (fix->other_build && !only_other_build) {
            other_build.change = *fix->other_build;
            other_build.reason = finding->message;
            only_other_build = !fix->libraries;
        }
    }
    if (other_build.reason && (upgrade || only_other_build)) {
        other_build.alternative =
            only_other_build ? NULL : arena_copy(arena, &libraries.change, sizeof libraries.change);
        PUSH(arena, *needs, other_build);
        return;
    }
    EACH (mend, mends)
        PUSH(arena, *needs, *mend);
    if (other_build.reason)
        libraries.alternative = arena_copy(arena, &other_build.change, sizeof other_build.change);
    if (libraries.reason)
        PUSH(arena, *needs, libraries);
}

// conda runs once in a change, so what the frameworks need of it is solved together.
static Needs merge_conda_needs(Arena *arena, Needs needs) {
    Needs merged = {0};
    Need conda = {0};
    EACH (need, needs) {
        if (!need->change.conda) {
            PUSH(arena, merged, *need);
            continue;
        }
        if (!conda.reason) {
            conda = *need;
            conda.change = (PackageChange){true, .alone = true};
        }
        conda.change.alone &= need->change.alone;
        EACH (spec, need->change.specs)
            strings_add(arena, &conda.change.specs, *spec);
        EACH (file, need->change.off_path)
            strings_add(arena, &conda.change.off_path, *file);
    }
    if (conda.reason)
        PUSH(arena, merged, conda);
    return merged;
}

Needs needs_of(const Draft *draft, const TargetResult *target, bool upgrade) {
    const FixRequest *request = draft->request;
    Needs needs = {0};
    EACH (result, target->components) {
        const Component *component = result->trace->component;
        if (request->install ? component_answers_to(draft->arena, component, request->install)
                             : check_wants(draft->arena, &request->check, component))
            add_needs(draft, result, upgrade, &needs);
    }
    return merge_conda_needs(draft->arena, needs);
}

bool need_belongs_in_manifest(const Draft *draft, const Need *need) {
    const PackageChange *change = &need->change;
    bool same_release = change->alone && !change->conda && !change->remove.count && need->trace;
    return draft->python->manifest && !change->folder && !same_release;
}

static const ComponentResult *result_for(const TargetResult *target, const Component *component) {
    EACH (result, target->components) {
        if (str_equal(result->trace->component->name, component->name))
            return result;
    }
    return NULL;
}

// Faults of the libraries and packages, those of fit to the hardware, and harmless warnings.
typedef struct {
    const Finding *of_files, *of_fit;
    const Finding *fatal; // of either kind: the program stops
    int warnings;
} Flaws;

static Flaws flaws_of(const ComponentResult *result) {
    Flaws faults = {0};
    for (size_t i = result ? result->findings.count : 0; i-- > 0;) {
        const Finding *finding = result->findings.items[i];
        bool fit = finding->code == CODE_DRIVER_TOO_OLD || finding->code == CODE_ARCH_UNSUPPORTED ||
                   finding->code == CODE_CPU_ONLY_PACKAGE;
        if (finding_is_repairable(finding) && finding->effect.verdict == VERDICT_FAILS)
            faults.fatal = finding;
        if (finding_is_repairable(finding))
            *(fit ? &faults.of_fit : &faults.of_files) = finding;
        else
            faults.warnings += finding->level == LEVEL_WARNING && !is_of_machine(finding);
    }
    return faults;
}

const char *needs_harm(Arena *arena, const TargetResult *before, const TargetResult *after) {
    if (after->target.error)
        return after->target.error;
    EACH (old, before->components) {
        const ComponentResult *now = result_for(after, old->trace->component);
        if (!now)
            return SAY(arena, MSG_WOULD_REMOVE, old->trace->title);
        Flaws was = flaws_of(old), is = flaws_of(now);
        const Finding *fault = !was.of_files && is.of_files ? is.of_files
                               : !was.of_fit                ? is.of_fit
                                                            : NULL;
        // One that ran on the CPU must not stop running.
        fault = fault || was.fatal ? fault : is.fatal;
        // A framework that failed anyway can only gain from working in some order.
        EACH (finding, now->findings) {
            if ((*finding)->code == CODE_IMPORT_ORDER && !was.of_files && !was.of_fit &&
                !finding_occurs_in(old->findings, *finding))
                fault = *finding;
        }
        if (fault)
            return SAY(arena, MSG_WOULD_BREAK, old->trace->title, fault->message);
    }
    return NULL;
}

bool needs_progress(const TargetResult *before, const TargetResult *after) {
    EACH (now, after->components) {
        const ComponentResult *old = result_for(before, now->trace->component);
        Flaws was = flaws_of(old), is = flaws_of(now);
        bool gained = old ? was.of_files || (was.of_fit && !is.of_fit) || is.warnings < was.warnings
                          : !is.of_fit;
        if (gained && !is.of_files)
            return true;
    }
    return false;
}
