// Finds where any of many fixed texts may stand, at one table look-up a character (Aho-Corasick).
#ifndef ONGPU_EXPLAIN_ANCHORS_H
#define ONGPU_EXPLAIN_ANCHORS_H

#include "base/str.h"

typedef struct Anchors Anchors;
// Text number `index` may start at `at`. Only its start was compared, and loosely.
typedef void (*AnchorVisitor)(void *context, size_t index, size_t at);

Anchors *anchors_build(Arena *arena, Strings texts);
// Goes on from the last call, so `key` must still hold the characters just before `from`.
void anchors_search(Anchors *anchors, const char *key, size_t from, size_t to, AnchorVisitor visit,
                    void *context);

#endif
