// Python's marshal format, in which compiled modules are stored.
#ifndef ONGPU_PYTHON_MARSHAL_H
#define ONGPU_PYTHON_MARSHAL_H

#include "base/reader.h"
#include "base/str.h"

typedef enum {
    MARSHAL_OTHER,
    MARSHAL_NUMBER,
    MARSHAL_BYTES,
    MARSHAL_TEXT,
    MARSHAL_SEQUENCE,
    MARSHAL_CODE,
} MarshalKind;

// The items of a code object.
enum { MARSHAL_INSTRUCTIONS, MARSHAL_CONSTANTS, MARSHAL_NAMES };

typedef struct Marshalled {
    MarshalKind kind;
    int32_t number;
    Reader bytes;
    const char *text; // also the name of a code object; else NULL
    LIST(const struct Marshalled *) items;
} Marshalled;

// `minor` is that of the Python 3 that wrote it. Adds every string to `texts`, which may be NULL.
// NULL where it is damaged.
const Marshalled *marshal_read(Arena *arena, Reader bytes, int minor, Strings *texts);
// Never NULL: what is not there is of the kind MARSHAL_OTHER.
const Marshalled *marshal_item(const Marshalled *value, size_t index);

#endif
