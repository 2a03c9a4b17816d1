// DLLs that Windows finds and then cannot use, and the numbers that it reports for a failed load.
#include "base/path.h"
#include "diagnose/fixes.h"
#include "diagnose/rules.h"
#include "loader/windows.h"
#include "target/target.h"

static bool is_for_other_machine(const Problem *problem) {
    return problem->refusal == REFUSAL_OTHER_MACHINE ||
           (problem->file->pe && problem->file->defect == DEFECT_32_BIT);
}

const char *dll_refusal_reason(Arena *arena, const Problem *problem) {
    if (problem->refusal == REFUSAL_OTHER_SYSTEM)
        return text_of(MSG_DLL_NOT_PE);
    if (!is_for_other_machine(problem))
        return describe_defect(arena, problem->file);
    const char *machine = binary_machine_name(problem->file->machine);
    return problem->refusal != REFUSAL_OTHER_MACHINE ? text_of(MSG_DLL_32_BIT)
           : machine                                 ? SAY(arena, MSG_DLL_FOR_MACHINE, machine)
                                                     : text_of(MSG_DLL_FOR_OTHER_MACHINE);
}

// Getting a file out of the way is a fix only where the search then finds another.
static bool fix_shadowing(const Facts *facts, Finding *finding, const Fault *fault) {
    Arena *arena = facts->arena;
    EACH (place, fault->places) {
        if (place->state != PLACE_FOUND || path_equal(place->path, fault->problem.request->path))
            continue;
        finding_evidence(arena, finding, SAY(arena, MSG_DLL_SHADOWS, place->path));
        if (fault->problem.request->via == VIA_PATH_VARIABLE)
            finding_fix(arena, finding,
                        SAY(arena, MSG_FIX_PATH_ORDER, path_parent(arena, place->path),
                            fault->library->folder),
                        NULL);
        return fault->problem.request->via == VIA_PATH_VARIABLE;
    }
    return false;
}

void fix_unusable_dll(const Facts *facts, Finding *finding, const Fault *fault) {
    if (fix_shadowing(facts, finding, fault))
        return;
    if (is_for_other_machine(&fault->problem))
        finding_fix(facts->arena, finding,
                    SAY(facts->arena, MSG_FIX_DLL_MACHINE, fault->library->path,
                        binary_machine_name(facts->trace->process->machine)),
                    NULL);
    else
        fix_reinstall(facts, finding, fault->library);
}

static bool lacks_export(const Fault *fault, const Library *library) {
    return fault->problem.kind == PROBLEM_SYMBOL_MISSING && fault->library == library;
}

static void fix_missing_exports(const Facts *facts, Finding *finding, const Fault *fault) {
    Arena *arena = facts->arena;
    const Library *library = fault->library;
    DllKind kind = dll_kind(arena, path_name(fault->name));
    bool in_system = path_within(library->path, facts->trace->process->windows->system_folder);
    if (fix_shadowing(facts, finding, fault))
        return;
    const char *advice = SAY(arena, MSG_FIX_SYMBOLS, fault_needer(facts, fault));
    if (kind == DLL_CXX_RUNTIME)
        advice = SAY(arena, in_system ? MSG_FIX_CXX_REDISTRIBUTABLE : MSG_FIX_CXX_OWN_COPY,
                     library->path);
    else if (kind != DLL_OTHER && in_system)
        advice = text_of(MSG_FIX_NEWER_WINDOWS);
    finding_fix(arena, finding, advice, NULL);
}

// One finding for each DLL, made at the first fault about it.
void report_missing_exports(const Facts *facts, Findings *findings, const Fault *fault) {
    Arena *arena = facts->arena;
    const Library *library = fault->library;
    Strings symbols = {0};
    Map seen = {0};
    Effect effect = HARMLESS;
    EACH (other, facts->trace->faults) {
        if (!lacks_export(other, library))
            continue;
        if (other < fault)
            return;
        if (map_add(arena, &seen, other->problem.symbol))
            PUSH(arena, symbols, other->problem.symbol);
        effect = effect_first(effect, other->effect);
    }
    const char *name = path_name(fault->name);
    bool runtime = dll_kind(arena, name) == DLL_CXX_RUNTIME;
    Finding *finding = finding_add(
        arena, findings, runtime ? CODE_CXX_RUNTIME_TOO_OLD : CODE_SYMBOL_MISSING, effect,
        SAY(arena, MSG_DLL_LACKS_EXPORTS, name, fault_needer(facts, fault),
            text_short_list(arena, symbols)));
    finding->subjects = strings_of(arena, name);
    EACH (symbol, symbols)
        PUSH(arena, finding->subjects, *symbol);
    const char *version = version_text(arena, library->binary->pe->version.file);
    finding_evidence(
        arena, finding,
        SAY(arena, version ? MSG_DLL_FILE_VERSION : MSG_EXPECTED_IN, library->path, version));
    if (fault->problem.request->via == VIA_LOADED)
        finding_evidence(arena, finding, text_of(MSG_DLL_LOADED_EARLIER));
    fix_missing_exports(facts, finding, fault);
}

// The number in the user's error message ties it to its cause.
static void add_error_number(const Facts *facts, Finding *finding) {
    EACH (fault, facts->trace->faults) {
        if (!fault->name || !strings_contain(finding->subjects, path_name(fault->name)))
            continue;
        int error = windows_error(&fault->problem);
        Message message = fault->problem.request->delayed ? MSG_DLL_DELAYED
                          : !fault->problem.fatal         ? MSG_NONE
                          : error == WINDOWS_NO_MODULE    ? MSG_WINDOWS_ERROR_126
                          : error == WINDOWS_NO_PROCEDURE ? MSG_WINDOWS_ERROR_127
                          : error == WINDOWS_BAD_IMAGE    ? MSG_WINDOWS_ERROR_193
                                                          : MSG_NONE;
        if (message != MSG_NONE)
            finding_evidence(facts->arena, finding, SAY(facts->arena, message, fault->name));
        return;
    }
}

void rule_windows_loader(const Facts *facts, Findings *findings) {
    Arena *arena = facts->arena;
    const Process *process = facts->trace->process;
    if (!process || !process->windows)
        return;
    EACH (finding, *findings)
        add_error_number(facts, *finding);
    Strings runtime = {0};
    EACH (object, process->loaded) {
        const Request *request = (*object)->request;
        if (request && request->via == VIA_ASSUMED &&
            dll_kind(arena, request->name) == DLL_CXX_RUNTIME)
            PUSH(arena, runtime, request->name);
    }
    if (runtime.count)
        finding_note(arena, findings, CODE_LIBRARY_ASSUMED,
                     SAY(arena, MSG_CXX_RUNTIME_ASSUMED, text_short_list(arena, runtime)))
            ->subjects = runtime;
}
