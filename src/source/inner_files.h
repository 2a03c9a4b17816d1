// Files that lie inside another file, as in a jar, and that a Source shows as if they were
// unpacked. A file on the disk hides one of the same path.
#ifndef ONGPU_SOURCE_INNER_FILES_H
#define ONGPU_SOURCE_INNER_FILES_H

#include "source/source.h"

// Returns the content with a NUL after it, or no bytes where it is damaged.
typedef Reader Unpacker(Arena *arena, const void *origin);

typedef struct {
    const char *path;
    FileInfo info;
    Strings names;    // of a folder
    Unpacker *unpack; // NULL once it has run
    const void *origin;
    Reader content;
} InnerFile;

struct InnerFiles {
    Arena *arena;
    Map by_path;
};

// Shows a file at TOP/NAME, with the folders that lead to it. Returns its path; NULL for a name
// that would lead elsewhere, is too long, or is taken by a folder.
const char *inner_file_add(const Source *source, const char *top, const char *name, uint64_t size,
                           Unpacker *unpack, const void *origin);
// NULL where there is none.
InnerFile *inner_file_at(const Source *source, const char *path);
// Unpacks it into memory, once. `inner` may be NULL.
Reader inner_file_content(const Source *source, InnerFile *inner);

#endif
