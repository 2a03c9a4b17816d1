// Dynamic loading. A library may hang or crash its caller, so this is meant for a child process.
#ifndef ONGPU_OS_DYNAMIC_LIBRARY_H
#define ONGPU_OS_DYNAMIC_LIBRARY_H

#include "base/arena.h"

typedef void (*AnyFunction)(void);

// Both give NULL on failure.
void *dynamic_open(const char *path);
AnyFunction dynamic_function(void *library, const char *name);
// The loader's words for why dynamic_open has just failed.
const char *dynamic_error(Arena *arena, const char *path);

#endif
