// A build for Arm servers on a Jetson, and the reverse. Both load, and fail only on the GPU.
#include "diagnose/arm.h"

#include "base/path.h"
#include "catalog/gpus.h"
#include "diagnose/fixes.h"
#include "diagnose/rules.h"
#include "finding/commands.h"

#define UNCERTAIN ((Effect){STAGE_FIRST_USE, VERDICT_UNKNOWN})

bool arm_is_misfit(const Facts *facts, const Library *library) {
    ArmKind machine = arm_kind_of_host(facts->host), build = arm_kind_of_library(library);
    return machine && build && machine != build && library->family->picks_kernels;
}

static void advise_jetpack_libraries(const Facts *facts, Finding *finding, Libraries misfits) {
    Arena *arena = facts->arena;
    Strings wheels = {0}, absent = {0}, folders = {0};
    EACH (misfit, misfits) {
        const Package *owner = (*misfit)->owner;
        const char *name = path_name((*misfit)->path), *folder = NULL;
        bool wheel = owner && owner->manager == MANAGER_PIP;
        strings_add(arena, &wheels, wheel ? owner->name : NULL);
        EACH (copy, facts->inventory) {
            if (!folder && str_equal(path_name((*copy)->path), name) && !(*copy)->stub &&
                !arm_is_misfit(facts, *copy))
                folder = (*copy)->folder;
        }
        strings_add(arena, &absent, folder ? NULL : name);
        strings_add(arena, &folders, wheel ? NULL : folder);
    }
    if (wheels.count)
        finding_fix(arena, finding, text_of(MSG_FIX_REMOVE_SERVER_WHEELS),
                    command_pip_uninstall(arena, facts->python, wheels));
    if (folders.count)
        finding_fix(arena, finding, text_of(MSG_FIX_PUT_FIRST),
                    command_prepend_library_path(arena, folders));
    jetson_advise_libraries(facts, finding, absent);
}

static void check_libraries(const Facts *facts, Findings *findings) {
    Arena *arena = facts->arena;
    Libraries misfits = {0};
    bool essential = false;
    EACH (used, facts->trace->libraries) {
        if (!used->library || !arm_is_misfit(facts, used->library))
            continue;
        PUSH(arena, misfits, used->library);
        essential |=
            used->effect.verdict != VERDICT_GPU && used->library->family->id != FAMILY_CUFFT;
    }
    if (!misfits.count)
        return;
    // Only the first direction is known to fail.
    bool jetson = jetson_needs_own_builds(facts->host);
    Finding *finding = finding_add(
        arena, findings, CODE_PLATFORM_MISMATCH,
        !essential ? HARMLESS
        : jetson   ? FIRST_USE_FAILS
                   : UNCERTAIN,
        SAY(arena, jetson ? MSG_SERVER_LIBRARIES : MSG_JETSON_LIBRARIES, facts->trace->title));
    EACH (misfit, misfits) {
        finding_subject(arena, finding, path_name((*misfit)->path));
        finding_evidence(arena, finding,
                         SAY(arena, MSG_IS_IN, library_title(arena, *misfit),
                             library_whereabouts(arena, *misfit)));
    }
    if (jetson)
        advise_jetpack_libraries(facts, finding, misfits);
    else
        finding_fix(arena, finding, text_of(MSG_FIX_SERVER_BUILD), NULL);
}

// NVIDIA does not promise that a Jetson runs another GPU's machine code, and reports differ.
static void check_own_code(const Facts *facts, Findings *findings) {
    Arena *arena = facts->arena;
    const Trace *trace = facts->trace;
    int sm = oldest_visible_sm(facts);
    const GpuTarget *borrowed = NULL;
    EACH (target, trace->code.targets) {
        if (gpu_runs(sm, *target) && (target->ptx || target->sm == sm))
            return;
        borrowed = gpu_runs(sm, *target) ? target : borrowed;
    }
    if (!borrowed || !jetson_needs_own_builds(facts->host))
        return;
    Finding *finding = finding_add(arena, findings, CODE_ARCH_UNSUPPORTED, UNCERTAIN,
                                   SAY(arena, MSG_CODE_NOT_FOR_JETSON, trace->title,
                                       gpu_target_name(arena, *borrowed), str_number(arena, sm)));
    finding_subject(arena, finding, str_format(arena, "sm_%d", sm));
    finding_fix(arena, finding, text_of(MSG_FIX_VERIFY_ON_JETSON), "ongpu verify");
}

static bool has_only_jetson_code(const Trace *trace) {
    EACH (target, trace->code.targets) {
        if (!jetson_chip_of(target->sm))
            return false;
    }
    return trace->code.targets.count > 0;
}

static bool lacks_jetson_linux(const Finding *finding) {
    EACH (subject, finding->subjects) {
        if (finding->code == CODE_LIBRARY_MISSING && arm_is_jetson_library(*subject))
            return true;
    }
    return false;
}

static bool says(const Finding *finding, const char *text) {
    EACH (line, finding->fix.lines) {
        if (str_equal(line->text, text))
            return true;
    }
    return false;
}

static void complete_advice(const Facts *facts, Finding *finding) {
    Arena *arena = facts->arena;
    const Trace *trace = facts->trace;
    bool server = arm_kind_of_host(facts->host) == ARM_SERVER;
    if (server && lacks_jetson_linux(finding)) {
        finding->code = CODE_PLATFORM_MISMATCH;
        finding->message = SAY(arena, MSG_JETSON_LIBRARIES, trace->title);
        finding->fix.lines.count = 0;
        finding_fix(arena, finding, text_of(MSG_FIX_SERVER_BUILD), NULL);
    }
    const char *generic = SAY(arena, MSG_FIX_OTHER_RELEASE,
                              finding->subjects.count ? finding->subjects.items[0] : NULL);
    bool own_code = finding->code == CODE_ARCH_UNSUPPORTED && says(finding, generic);
    if (own_code && server && has_only_jetson_code(trace))
        finding_evidence(arena, finding, text_of(MSG_CODE_ONLY_FOR_JETSON));
    bool wants_build =
        own_code || finding->code == CODE_CPU_ONLY_PACKAGE || finding->code == CODE_DRIVER_TOO_OLD;
    if (!wants_build || finding->fix.other_build || !facts->python || !trace->component)
        return;
    finding->fix.lines.count = own_code ? 0 : finding->fix.lines.count;
    if (finding->code != CODE_DRIVER_TOO_OLD || (facts->host && facts->host->jetson_release))
        arm_advise_own_build(facts, finding);
}

void rule_arm(const Facts *facts, Findings *findings) {
    if (!arm_applies(facts))
        return;
    bool wrong_build = false;
    EACH (finding, *findings) {
        complete_advice(facts, *finding);
        wrong_build |=
            (*finding)->code == CODE_PLATFORM_MISMATCH || (*finding)->code == CODE_DRIVER_TOO_OLD;
    }
    if (wrong_build || !facts->host || !facts->trace->reaches_driver)
        return;
    check_libraries(facts, findings);
    check_own_code(facts, findings);
}
