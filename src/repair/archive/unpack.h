// One streaming pass over a tar or zip archive. Each file is written under a number and no link is
// made, so no name in the archive ever decides where a byte goes.
#ifndef ONGPU_REPAIR_ARCHIVE_UNPACK_H
#define ONGPU_REPAIR_ARCHIVE_UNPACK_H

#include "repair/archive/members.h"
#include "source/source.h"

typedef struct {
    const char *archive;
    const char *folder; // is created, and receives the files
    bool without_static_libraries;
} Unpacking;

// Returns why the archive cannot be used, or NULL.
const char *unpack_archive(const Source *source, Unpacking unpacking, Members *members);

#endif
