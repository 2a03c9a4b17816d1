// An archive, unpacked into scratch space and identified by what it holds.
#ifndef ONGPU_REPAIR_ARCHIVE_BUNDLE_H
#define ONGPU_REPAIR_ARCHIVE_BUNDLE_H

#include "repair/archive/fit.h"
#include "repair/archive/layout.h"
#include "repair/archive/unpack.h"

typedef struct {
    const char *archive;
    Release release;
    const char *folder_name; // "cudnn-8.0.4"
    Items items;
    const char *error; // the archive is damaged, or not NVIDIA's
    Finding *refusal;  // it is sound, and meant for another place
} Bundle;

typedef LIST(Bundle) Bundles;

Bundle bundle_open(const Destination *destination, Unpacking unpacking);

#endif
