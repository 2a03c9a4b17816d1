// Which package changes a checked target calls for, and whether a repair has done any good.
#ifndef ONGPU_REPAIR_PLAN_NEEDS_H
#define ONGPU_REPAIR_PLAN_NEEDS_H

#include "repair/managers/managers.h"

typedef struct {
    PackageChange change;
    const char *reason;
    const Trace *trace; // of the framework that it is for; NULL for what `install` asks for
    const PackageChange *alternative; // the other way to the same end, or NULL
} Need;

typedef LIST(Need) Needs;

Needs needs_of(const Draft *draft, const TargetResult *target, bool upgrade);
// What `install` asks for; nothing where it is there already. Returns an error or NULL.
const char *needs_of_install(const Draft *draft, const TargetResult *target, Needs *needs);
// True where the project's next sync would take the change back.
bool need_belongs_in_manifest(const Draft *draft, const Need *need);

// What the repair would break, or NULL.
const char *needs_harm(Arena *arena, const TargetResult *before, const TargetResult *after);
// True where some framework has lost a fault, and has none left that packages could fix.
bool needs_progress(const TargetResult *before, const TargetResult *after);
// True where a change to the environment could fix the finding.
bool finding_is_repairable(const Finding *finding);

#endif
