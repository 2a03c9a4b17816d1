// The repairs that need no download: false links go, and copies on disk are made to load.
#ifndef ONGPU_REPAIR_PLAN_PRELOAD_H
#define ONGPU_REPAIR_PLAN_PRELOAD_H

#include "repair/plan/draft.h"

// Plans the hooks afresh, adds the links that it removes to `links`, and returns how the target
// then checks.
TargetResult preload_plan(Draft *draft, Strings *links);
// A hook for the framework of `usage`, with the libraries of the one that it has.
ImportHook preload_start_hook(const Draft *draft, const Trace *trace);
void preload_add_to_hook(const Draft *draft, ImportHook *hook, const Trace *trace,
                         const char *soname, const char *path);
PlanSteps preload_steps(const Draft *draft, Strings links);
const char *preload_stage_hooks(Draft *draft);

#endif
