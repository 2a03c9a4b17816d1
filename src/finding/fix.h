// A finding's fix: in words for the user, and as data for `ongpu fix` to carry out.
#ifndef ONGPU_FINDING_FIX_H
#define ONGPU_FINDING_FIX_H

#include "inventory/library.h"

typedef struct {
    bool conda;
    Strings remove;     // names
    Strings specs;      // "nvidia-cudnn-cu12==9.*"; the first is the one that the rest go with
    bool alone;         // without what they require, and also where they count as installed
    const char *folder; // for pip: somewhere else than site-packages, or NULL
    Strings off_path;   // the libraries that it will add where the loader does not look
    bool zlib;          // it supplies zlibwapi.dll, which no package manager has for every Python
    const char *zlib_source; // a DLL to copy for that; NULL for the pinned package
} PackageChange;

typedef struct {
    const char *text;
    bool command; // to be pasted as it is
} FixLine;

typedef struct {
    LIST(FixLine) lines;
    // From the smallest change to the largest. Each may be empty or NULL.
    Strings false_links;
    Libraries copies;                 // fitting ones on disk, to be loaded first
    const PackageChange *libraries;   // NVIDIA's, for this build of the framework
    const PackageChange *packages;    // the framework's own, at the same version
    const PackageChange *other_build; // of the framework, instead of `libraries`
} Fix;

#endif
