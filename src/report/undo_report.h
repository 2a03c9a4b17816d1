#ifndef ONGPU_REPORT_UNDO_REPORT_H
#define ONGPU_REPORT_UNDO_REPORT_H

#include "repair/journal/undo.h"
#include "report/json.h"
#include "report/printer.h"

void print_undo(const Printer *printer, const char *top, const UndoResult *result);
json_t *to_json_undo(Arena *arena, const char *top, PlanSteps plan, const UndoResult *result);

void print_history(const Printer *printer, const char *top, PastChanges changes);
json_t *to_json_history(Arena *arena, const char *top, PastChanges changes);

#endif
