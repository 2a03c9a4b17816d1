// The text inside JSON: Docker's log files, journalctl -o json, structured logs and notebooks.
// Elsewhere a backslash stays, since it may part a Windows path.
#ifndef ONGPU_EXPLAIN_UNESCAPE_H
#define ONGPU_EXPLAIN_UNESCAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UNESCAPE_HELD = 96 }; // the most bytes that one call leaves to the next

typedef enum { JSON_OUTSIDE, JSON_STRING, JSON_ESCAPE, JSON_HEX } JsonState;

// A zeroed one is at the start of a line.
typedef struct {
    JsonState state;
    char previous; // the last character of this line that is no space, or 0
    char before_previous;
    bool record;  // the line is a JSON object, whose keys and labels are left out
    bool wanted;  // the last key names a message
    bool holding; // this string may yet prove to be a key or a label
    char held[UNESCAPE_HELD];
    size_t held_size;
    uint32_t hex, hex_digits;
} Unescaper;

// `out` needs room for `size` + 2 * UNESCAPE_HELD bytes. A line break that was an escape is written
// as '\r', so that '\n' still counts the lines of the file.
size_t unescape(Unescaper *json, const char *text, size_t size, char *out);

#endif
