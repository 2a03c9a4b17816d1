// What else has to change where a framework moves to another build.
#ifndef ONGPU_DIAGNOSE_STACK_H
#define ONGPU_DIAGNOSE_STACK_H

#include "diagnose/diagnose.h"

// Adds the packages that are built against it, for its `release`.
void stack_move_add_ons(const Facts *facts, const char *release, PackageChange *change);
// Removes the wheels that only the build which goes has asked for, and that would be in the way.
void stack_drop_leftovers(const Facts *facts, int cuda_major, PackageChange *change);

#endif
