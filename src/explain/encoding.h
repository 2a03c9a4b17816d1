// Bytes to UTF-8. One log can mix encodings, since each program that appends to it has its own.
#ifndef ONGPU_EXPLAIN_ENCODING_H
#define ONGPU_EXPLAIN_ENCODING_H

#include "os/cp932.h"

#include <stdbool.h>

enum {
    ENCODING_LOOKAHEAD = 32, // bytes that may be left for the next call
    ENCODING_GROWTH = 3,     // the most bytes written for each byte read
};

typedef enum { UNITS_BYTES, UNITS_UTF16_LE, UNITS_UTF16_BE } Units;

typedef struct {
    Arena *arena;
    Cp932 *cp932; // opened at first need
    Units units;
    bool started;
    bool japanese; // this line has shown that it is CP932
} Decoder;

// Returns the size written to `out`, and sets `used` to the size read. `last` reads it all.
size_t encoding_decode(Decoder *decoder, const uint8_t *bytes, size_t size, bool last, char *out,
                       size_t *used);
// Writes up to three bytes. Typographic spaces, quotes and box lines become their ASCII likeness,
// and invisible characters nothing.
size_t encoding_put(uint32_t character, char *out);

#endif
