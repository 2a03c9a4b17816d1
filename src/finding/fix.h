// A finding's fix: in words for the user, and as data for `ongpu fix` to carry out.
#ifndef ONGPU_FINDING_FIX_H
#define ONGPU_FINDING_FIX_H

#include "inventory/library.h"
#include "managers/change.h"

typedef struct {
    const char *text;
    bool command; // to be pasted as it is
} FixLine;

typedef struct {
    LIST(FixLine) lines;
    // From the smallest change to the largest. Each may be empty or NULL.
    Strings false_links;
    const char *dead_hook;            // a file of ours that no longer does anything
    Libraries copies;                 // fitting ones on disk, to be loaded first
    const PackageChange *libraries;   // NVIDIA's, for this build of the framework
    const PackageChange *packages;    // the framework's own, at the same version
    const PackageChange *other_build; // of the framework, instead of `libraries`
} Fix;

#endif
