// How a repair speaks to whoever started it. The repair code itself never prints or reads.
#ifndef ONGPU_REPAIR_DIALOGUE_H
#define ONGPU_REPAIR_DIALOGUE_H

#include "base/str.h"

#include <stdint.h>

// One thing that a plan does.
typedef struct {
    const char *kind; // for JSON: "preload", "install", "remove", "unpack", ...
    const char *text, *reason;
    Strings items;     // the packages or files
    uint64_t download; // in bytes; 0 for none or unknown
} PlanStep;

typedef LIST(PlanStep) PlanSteps;

// Such a step is shown for the user to weigh, and is not carried out.
static inline bool step_is_remark(const PlanStep *step) {
    return str_equal(step->kind, "alternative") || str_equal(step->kind, "caution");
}

typedef struct {
    void *context;
    void (*progress)(void *context, const char *line);
    // Shows the steps. Returns whether to carry them out: never in a dry run.
    bool (*consent)(void *context, PlanSteps steps);
    bool interactive; // a child's progress bars may go to standard error
} Dialogue;

#endif
