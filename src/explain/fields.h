// The parts of a message that vary: file names, versions and architectures.
#ifndef ONGPU_EXPLAIN_FIELDS_H
#define ONGPU_EXPLAIN_FIELDS_H

#include "explain/window.h"

enum { LONGEST_FIELD = 80 };

typedef enum {
    FIELD_LIBRARY, // {lib}: a file of tables/libraries.def
    FIELD_FILE,    // {file}: any shared library
    FIELD_VERSION, // {v}
    FIELD_ARCH,    // {sm}: 86, 8.6 or 90a
    FIELD_CUDA,    // {cuda}: 12040, as the driver counts
    FIELD_NUMBER,  // {n}: digits and dots that are no subject
    FIELD_COUNT,
} Field;

// FIELD_COUNT for an unknown name.
Field field_named(const char *name);
// Where the field that starts at `at` ends, or 0.
size_t field_end(Field field, const Window *window, size_t at);
// The field as a finding's subject, or NULL.
const char *field_subject(Arena *arena, Field field, const Window *window, Span span);

#endif
