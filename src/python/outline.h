// What a compiled module still shows of its source, written as Python for the readers of sources:
// the strings that it assigns, what it defines and imports, and its other strings.
#ifndef ONGPU_PYTHON_OUTLINE_H
#define ONGPU_PYTHON_OUTLINE_H

#include "base/reader.h"
#include "base/str.h"

// `code` is marshalled by Python 3.`minor`. NULL where it is damaged.
const char *outline_of_module(Arena *arena, Reader code, int minor);

#endif
