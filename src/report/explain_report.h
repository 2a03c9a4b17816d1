#ifndef ONGPU_REPORT_EXPLAIN_REPORT_H
#define ONGPU_REPORT_EXPLAIN_REPORT_H

#include "explain/explain.h"
#include "report/json.h"
#include "report/printer.h"

void print_explain(const Printer *printer, const ExplainResult *result);
json_t *to_json_explain(Arena *arena, const ExplainResult *result);

#endif
