// What is left for the user once the files are in place. Only reads.
#ifndef ONGPU_REPAIR_ARCHIVE_FOLLOW_UP_H
#define ONGPU_REPAIR_ARCHIVE_FOLLOW_UP_H

#include "repair/archive/staging.h"

// Replays the load of each library with the folder on LD_LIBRARY_PATH, and warns of what fails.
void follow_up_check_loads(const Destination *destination, const Bundle *bundle, Folders folders,
                           Findings *findings);
// Warns of each framework that goes on loading another copy than the bundle's.
void follow_up_name_rivals(Arena *arena, const TargetResult *target, const Bundle *bundle,
                           Folders folders, Findings *findings);
// TensorRT's tarballs carry their Python bindings as wheels.
void follow_up_name_bindings(const Destination *destination, const Bundle *bundle, Folders folders,
                             Findings *findings);
// `folder` lies below `root`, and is not where CuPy looks now.
void follow_up_point_cupy(const Destination *destination, const char *root, const char *folder,
                          Findings *findings);

#endif
