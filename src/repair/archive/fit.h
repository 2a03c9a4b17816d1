// Whether a release suits the place that it is meant for. No I/O.
#ifndef ONGPU_REPAIR_ARCHIVE_FIT_H
#define ONGPU_REPAIR_ARCHIVE_FIT_H

#include "catalog/bundles.h"
#include "repair/archive/destination.h"

typedef struct {
    const BundleKind *kind;
    const char *title; // "cuDNN 8.0.4 for CUDA 11"
    Version version;
    int cuda_major;  // 0 if unknown
    Strings sonames; // the libraries that it links
} Release;

typedef LIST(Release) Releases;

Release release_of(Arena *arena, const BundleKind *kind, Version version, int cuda_major);
// Those whose CUDA the release must match; none where nothing tells.
Consumers fit_deciders(const Destination *destination, const BundleKind *kind);
// Each of these gives an error finding with the reason, or NULL where all is well.
Finding *fit_release(const Destination *destination, const Release *release);
// Releases that are installed together must suit each other, and the cuDNN that they will meet.
Finding *fit_together(const Destination *destination, Releases releases);
Finding *fit_refusal(Arena *arena, Code code, const char *message, const char *advice);

// A DLL of the right major may still be too old for a framework: it has to export all that the
// framework's files import from it.
Finding *fit_exports(const Destination *destination, const Release *release, Libraries libraries);

#endif
