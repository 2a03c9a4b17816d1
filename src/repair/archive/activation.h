// What makes a prefix's libraries loadable: a script for one shell, and commands for the system.
#ifndef ONGPU_REPAIR_ARCHIVE_ACTIVATION_H
#define ONGPU_REPAIR_ARCHIVE_ACTIVATION_H

#include "repair/archive/staging.h"

// False for a folder that the loader's lists cannot hold, having ':', ';', '$' or a line break.
bool activation_can_name(const char *folder);
// Stages the script, and returns its path. `cupy` is the prefix's own root for CuPy.
const char *activation_stage(Staging *staging, Folders folders, const char *cupy);
// A note with the commands for this shell and for the whole system. `python` is the target, or
// NULL.
void activation_advise(Arena *arena, const char *script, const char *libraries,
                       const Python *python, Findings *findings);

#endif
