// The environment's own package manager: asked what a change means, then made to stage it.
#ifndef ONGPU_REPAIR_MANAGERS_MANAGERS_H
#define ONGPU_REPAIR_MANAGERS_MANAGERS_H

#include "packages/requirements.h"
#include "repair/plan/draft.h"

typedef struct {
    const char *name;
    const char *spec; // exactly one release, as its manager spells that
    uint64_t size;    // of the download; 0 if unknown or not needed
    bool source;      // not a wheel: building it may download much more
} Pinned;

typedef struct {
    const char *error;
    PackageChange change;
    LIST(Pinned) added;
    Strings dropped;         // the names of installed packages that go or are replaced
    bool lacks_requirements; // pip works those out only by downloading, which waits for consent
    bool has_noarch_python;  // conda lays such a package out only when it links it
} Resolution;

// `python` is the environment as the draft has it so far. Resolving changes nothing.
Resolution pip_resolve(const Draft *draft, const Python *python, PackageChange change);
Resolution pip_resolve_requirements(const Draft *draft, const Python *python, Resolution named);
const char *pip_stage(Draft *draft, const Python *python, const Resolution *resolution);

Resolution conda_resolve(const Draft *draft, PackageChange change);
const char *conda_stage(Draft *draft, const Resolution *resolution);

Resolution zlib_resolve(const Draft *draft, PackageChange change);
const char *zlib_stage(Draft *draft, const Resolution *resolution);

Strings resolution_specs(Arena *arena, const Resolution *resolution);
// That the manager failed, with the last lines that it printed.
const char *manager_failure(Arena *arena, const char *program, SubprocessResult result);
void words_add(Arena *arena, Strings *words, const char *more);

#endif
