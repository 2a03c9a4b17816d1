#ifndef ONGPU_REPORT_FIX_REPORT_H
#define ONGPU_REPORT_FIX_REPORT_H

#include "repair/plan/fix.h"
#include "report/json.h"
#include "report/printer.h"

void print_fix(const Printer *printer, const FixResult *result, bool undoable);
void put_outcome(Arena *arena, json_t *document, FixOutcome outcome, PlanSteps plan);
// `check`'s document for the environment as it now is, with the plan and what came of it.
json_t *to_json_fix(Arena *arena, const FixResult *result);

#endif
