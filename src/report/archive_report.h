#ifndef ONGPU_REPORT_ARCHIVE_REPORT_H
#define ONGPU_REPORT_ARCHIVE_REPORT_H

#include "repair/archive/install.h"
#include "report/plan_report.h"

void print_archives(const Printer *printer, const ArchiveResult *result, bool undoable);
json_t *to_json_archives(Arena *arena, const ArchiveResult *result, PlanSteps plan);

#endif
