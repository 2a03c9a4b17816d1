// What the installed packages, and the user's constraint files, require of an environment now.
#ifndef ONGPU_PYTHON_DEMANDS_H
#define ONGPU_PYTHON_DEMANDS_H

#include "packages/requirements.h"
#include "python/python.h"

typedef struct {
    const Package *dependent; // NULL for a constraint, which holds only for what is installed
    const char *origin;       // the dependent's title, or the file of constraints
    const char *name, *range; // "" for any release
    const Package *through;   // that asks for the extra which it belongs to, or NULL
} Demand;

typedef LIST(Demand) Demands;

// An extra counts where some package asks for it, as torch does for cuda-toolkit[cublas].
Demands demands_read(const Source *source, const Python *python, Strings variables);
bool demand_is_met(Arena *arena, const Python *python, const Demand *demand);
// `names`, and all that those packages require, directly or not.
Strings demands_closure(Arena *arena, Demands demands, Strings names);

#endif
