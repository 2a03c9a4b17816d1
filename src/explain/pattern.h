// One message's shape. Case, spaces, quotes and slashes do not count. `*` skips some text and `~` a
// few words, {a|b} is a choice, {@name} is a choice from tables/words.def, and {lib}, {v} and the
// others of fields.h stand for what varies.
#ifndef ONGPU_EXPLAIN_PATTERN_H
#define ONGPU_EXPLAIN_PATTERN_H

#include "explain/fields.h"

enum {
    MOST_CAPTURES = 4,
    PATTERN_REACH = 2048, // no match goes farther than this from its anchor
};

typedef struct {
    Strings choices; // none for a field
    Field field;
    size_t longest;
    uint64_t starts; // a bit for each first character, which rules most places out at once
} Token;

// Tokens with nothing between them.
typedef struct {
    LIST(Token) tokens;
    size_t gap; // the most characters between the segment before and this one
} Segment;

typedef struct {
    LIST(Segment) segments;
    Strings anchors; // what the search looks for: the token whose shortest choice is the longest
    size_t anchor_segment, anchor_token;
} Pattern;

typedef struct {
    Field field;
    Span span;
} Capture;

typedef struct {
    Span span;
    Capture captures[MOST_CAPTURES];
    size_t count;
} Match;

Pattern pattern_compile(Arena *arena, const char *text);
// Tries the pattern with an anchor at `at`. It never backtracks, so the cost is bounded.
bool pattern_match(const Pattern *pattern, const Window *window, size_t at, Match *match);

#endif
