// Puts files into a workspace's stage, leaving out those that are installed already.
#ifndef ONGPU_REPAIR_ARCHIVE_STAGING_H
#define ONGPU_REPAIR_ARCHIVE_STAGING_H

#include "repair/archive/bundle.h"
#include "repair/journal/workspace.h"

typedef struct {
    const Source *source;
    const char *top, *stage; // `top` is a real path
    const char *error;       // the first failure, after which nothing more is done
    Map claimed;
    Strings staged, replaced, removals; // as they lie below `top`
} Staging;

// Where the bundle's folders go. All are absolute.
typedef struct {
    const char *lib, *include, *bin, *share;
} Folders;

// The one of them that the loader has to search.
const char *folders_loaded(Folders folders);

// Where a file at `path` really lands: a toolkit's lib64 and include are links.
const char *staging_resolve(const Source *source, const char *path);
void staging_bundle(Staging *staging, const Bundle *bundle, Folders folders);
// Marks for removal what another release of the same major left in `folder`: parts of two
// releases must not mix, and ldconfig would point the links at the higher one.
void staging_retire(Staging *staging, const Bundle *bundle, const char *folder);
void staging_link(Staging *staging, const char *path, const char *target);
void staging_text(Staging *staging, const char *path, const char *text);
// True where the folder exists, or will.
bool staging_has_folder(const Staging *staging, const char *folder);

#endif
