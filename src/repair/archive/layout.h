// From the folders of any of NVIDIA's archives to lib, include, bin and share. No I/O.
#ifndef ONGPU_REPAIR_ARCHIVE_LAYOUT_H
#define ONGPU_REPAIR_ARCHIVE_LAYOUT_H

#include "catalog/bundles.h"
#include "repair/archive/members.h"

// A folder of libraries. cuTENSOR has one for each CUDA: lib/11.0, lib/11, lib/12.
typedef struct {
    const char *folder;
    Version cuda; // unknown unless the folder's name tells
} Variant;

typedef struct {
    const BundleKind *kind; // NULL where the archive holds no library that identifies it
    LIST(Variant) variants;
    const char *system; // "Windows" or "macOS" for another system's archive; else NULL
    Strings tops;       // the first part of each path, which often names the release
} Contents;

typedef struct {
    const char *path; // "lib/libcudnn.so.8"
    const char *file; // where a file's bytes are, or NULL for a link
    const char *link; // the path of the item that it points to
} Item;

typedef LIST(Item) Items;

Contents layout_survey(Arena *arena, const Members *members, bool windows);
// Returns the path of a library's link that leads to no file, or NULL.
const char *layout_items(Arena *arena, const Members *members, const BundleKind *kind,
                         const Variant *variant, Items *items);
const Item *item_at(Items items, const char *path);
// What a link at `from` must hold to reach `to`. Both start from the same folder.
const char *link_text_between(Arena *arena, const char *from, const char *to);

#endif
