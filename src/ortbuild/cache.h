// Archives kept by their SHA-1, as FOLDER/SHA1/NAME. The folder can be copied to another machine.
#ifndef ONGPU_ORTBUILD_CACHE_H
#define ONGPU_ORTBUILD_CACHE_H

#include "ortbuild/deps.h"
#include "source/source.h"

typedef struct {
    const Source *source;
    const char *folder;
    Strings loose_folders; // where any file may be one that the user downloaded
    const char *downloads; // the same, but only its archives count; may be NULL
    const char *mirror;    // the checkout's own, as MIRROR/HOST/PATH
    Map loose;             // their paths by hash, once they are read
    bool has_loose;
} Cache;

// An archive with the same files as the pinned one.
typedef struct {
    const char *url, *sha1;
} Edition;

typedef LIST(Edition) Editions;

// Those that may serve for a dependency, in the order to download them; the pinned one is last.
Editions cache_editions(const Cache *cache, const Dependency *dependency);
// Sets the state and path of a missing dependency that is at hand. Only reads.
void cache_locate(Cache *cache, Dependency *dependency);
// Each of these sets the path, and returns an error or NULL.
const char *cache_copy_in(const Cache *cache, Dependency *dependency);
const char *cache_move_in(const Cache *cache, Dependency *dependency, const char *file,
                          const char *sha1);
// Records that the dependency's file was made from the commit that it pins.
const char *cache_note_rebuilt(const Cache *cache, const Dependency *dependency);
// Where an unfinished file for that purpose waits. It ends as the archive's name does.
const char *cache_partial_path(const Cache *cache, const Dependency *dependency, const char *key);
// NULL where the file cannot be read.
const char *sha1_of_file(const Source *source, const char *path);

#endif
