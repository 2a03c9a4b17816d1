// The members of a zip archive, read in memory.
#ifndef ONGPU_SOURCE_ZIP_H
#define ONGPU_SOURCE_ZIP_H

#include "source/inner_files.h"

enum { ZIP_MOST_ENTRIES = 1000000 };

typedef struct {
    Reader archive;
    size_t position; // among all its entries
    const char *name;
    uint64_t size;
} ZipEntry;

typedef LIST(const ZipEntry *) ZipEntries;

// Adds the regular files whose names `wanted` accepts. Returns why it cannot be read, or NULL.
const char *zip_list(Arena *arena, Reader archive, bool (*wanted)(const char *name),
                     ZipEntries *entries);
// Takes a ZipEntry, whose size the caller has found acceptable.
Unpacker zip_unpack;

#endif
