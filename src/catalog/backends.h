// The ways to a GPU other than CUDA, which ongpu names and does not judge.
#ifndef ONGPU_CATALOG_BACKENDS_H
#define ONGPU_CATALOG_BACKENDS_H

#include "binary/binary.h"

// The one that a file links, such as "Vulkan"; or NULL.
const char *other_backend_linked_by(Arena *arena, const Binary *binary);

#endif
