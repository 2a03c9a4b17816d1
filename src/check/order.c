#include "check/order.h"

// Only where both load one name from different files can the order matter; replays are not free.
static bool compete(const Trace *first, const Trace *second) {
    EACH (object, first->process->loaded) {
        const Binary *binary = (*object)->binary;
        const Object *rival =
            binary && binary->soname ? process_find(second->process, binary->soname) : NULL;
        if (rival && rival->binary != binary)
            return true;
    }
    return false;
}

static Findings after(const Trial *trial, const Trace *first, const Trace *second) {
    Program program = {0};
    program_use(trial->survey->arena, &program, first->component, NULL);
    program_use(trial->survey->arena, &program, second->component, second->provider);
    return trial_run(trial, program).findings;
}

// The faults that the earlier framework brings, as against those that the later one has anyway.
static Findings new_faults(Arena *arena, const ComponentResult *alone, Findings together) {
    Findings faults = {0};
    EACH (finding, together) {
        if ((*finding)->level == LEVEL_ERROR && !finding_occurs_in(alone->findings, *finding))
            PUSH(arena, faults, *finding);
    }
    // A mixture that is harmless alone can become an error under the same code.
    for (size_t i = 0; !faults.count && alone->verdict == VERDICT_GPU && i < together.count; i++) {
        if (together.items[i]->level == LEVEL_ERROR)
            PUSH(arena, faults, together.items[i]);
    }
    return faults;
}

static void check_pair(const Trial *trial, const ComponentResult *first, ComponentResult *second) {
    Arena *arena = trial->survey->arena;
    const char *earlier = first->trace->component->module,
               *later = second->trace->component->module;
    Findings faults = new_faults(arena, second, after(trial, first->trace, second->trace));
    if (!faults.count)
        return;
    Finding *finding = finding_add(arena, &second->findings, CODE_IMPORT_ORDER, HARMLESS,
                                   SAY(arena, MSG_ORDER_BREAKS, second->trace->title, earlier));
    finding_subject(arena, finding, earlier);
    finding_subject(arena, finding, later);
    EACH (fault, faults)
        finding_evidence(arena, finding, SAY(arena, MSG_ORDER_THEN, earlier, (*fault)->message));
    bool reverse_works = !new_faults(arena, first, after(trial, second->trace, first->trace)).count;
    if (reverse_works)
        PUSH(arena, finding->unless, str_format(arena, "import %s", later));
    finding_fix(arena, finding,
                reverse_works ? SAY(arena, MSG_FIX_ORDER, later, earlier)
                              : text_of(MSG_FIX_NO_ORDER),
                NULL);
}

static bool loads_its_libraries(const ComponentResult *result) {
    EACH (finding, result->findings) {
        if (diagnose_depends_on_search(*finding) && (*finding)->effect.verdict != VERDICT_GPU)
            return false;
    }
    // What is built on another component follows that one.
    return result->trace->reaches_driver && !trace_has_linked_base(result->trace);
}

void order_check(const Trial *trial, TargetResult *result) {
    EACH (second, result->components) {
        EACH (first, result->components) {
            if (first != second && loads_its_libraries(first) && loads_its_libraries(second) &&
                compete(first->trace, second->trace))
                check_pair(trial, first, second);
        }
    }
}
