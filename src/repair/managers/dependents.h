// What the packages that stay require of those that a repair replaces.
#ifndef ONGPU_REPAIR_MANAGERS_DEPENDENTS_H
#define ONGPU_REPAIR_MANAGERS_DEPENDENTS_H

#include "repair/managers/managers.h"

typedef struct {
    const Package *dependent; // NULL where there is no clash
    const char *name, *range; // what it requires, has now, and would no longer have
} Clash;

// pip and uv only warn of this, once it has happened.
Clash dependents_clash(const Draft *draft, const Python *python, const Resolution *resolution);
// `change`, held to the range of `clash`.
PackageChange dependents_respect(Arena *arena, PackageChange change, Clash clash);

#endif
