#include "explain/pattern.h"

#include <string.h>

enum { SHORT_GAP = 32, LONG_GAP = 240 };

static const struct {
    const char *name, *choices;
} WORDS[] = {
#define WORD(name, choices) {(name), (choices)},
#include "explain/tables/words.def"
#undef WORD
};

static const char *fold(Arena *arena, const char *text) {
    char *key = str_copy(arena, text), *to = key;
    for (; *text; text++) {
        *to = window_fold(*text);
        to += *to != '\0';
    }
    *to = '\0';
    return key;
}

static Strings expand_words(Arena *arena, const char *text) {
    Strings written = str_split(arena, text, "|"), choices = {0};
    EACH (choice, written) {
        if (**choice != '@')
            PUSH(arena, choices, *choice);
        for (size_t i = 0; **choice == '@' && i < COUNT_OF(WORDS); i++) {
            if (!str_equal(WORDS[i].name, *choice + 1))
                continue;
            Strings meant = str_split(arena, WORDS[i].choices, "|");
            EACH (word, meant)
                PUSH(arena, choices, *word);
        }
    }
    return choices;
}

static uint64_t start_bit(char c) {
    return UINT64_C(1) << (unsigned char)c % 64;
}

static Token compile_token(Arena *arena, const char *text, bool braced) {
    Token token = {.field = braced ? field_named(text) : FIELD_COUNT};
    Strings choices = braced ? expand_words(arena, text) : strings_of(arena, text);
    if (token.field != FIELD_COUNT) {
        token.longest = LONGEST_FIELD;
        return token;
    }
    EACH (choice, choices) {
        const char *key = fold(arena, *choice);
        PUSH(arena, token.choices, key);
        token.longest = strlen(key) > token.longest ? strlen(key) : token.longest;
        token.starts |= *key ? start_bit(*key) : UINT64_MAX;
    }
    return token;
}

static size_t shortest(Strings texts) {
    size_t least = texts.count ? SIZE_MAX : 0;
    EACH (text, texts)
        least = strlen(*text) < least ? strlen(*text) : least;
    return least;
}

static void add_segment(Arena *arena, Pattern *pattern, const char *text, size_t gap) {
    Segment segment = {.gap = gap};
    Strings pieces = str_split(arena, text, "{}");
    for (size_t i = 0; i < pieces.count; i++) {
        Token token = compile_token(arena, pieces.items[i], i % 2);
        if (shortest(token.choices) > shortest(pattern->anchors)) {
            pattern->anchors = token.choices;
            pattern->anchor_segment = pattern->segments.count;
            pattern->anchor_token = segment.tokens.count;
        }
        if (token.choices.count != 1 || *token.choices.items[0])
            PUSH(arena, segment.tokens, token);
    }
    PUSH(arena, pattern->segments, segment);
}

Pattern pattern_compile(Arena *arena, const char *text) {
    Pattern pattern = {0};
    Strings parts = str_words(arena, text, "*");
    EACH (part, parts) {
        Strings near = str_words(arena, *part, "~");
        for (size_t i = 0; i < near.count; i++)
            add_segment(arena, &pattern, near.items[i], i ? SHORT_GAP : LONG_GAP);
    }
    return pattern;
}

// "error 35" must not match "error 350".
static bool splits_number(const Window *window, size_t at) {
    const char *key = window->key;
    return window_joint(window, at) == JOINT_TIGHT && key[at] >= '0' && key[at] <= '9' &&
           key[at - 1] >= '0' && key[at - 1] <= '9';
}

// Takes the longest choice that fits.
static bool take_choice(Strings choices, const Window *window, size_t *at) {
    size_t start = *at;
    bool found = false;
    EACH (choice, choices) {
        size_t size = 0;
        while ((*choice)[size] && (*choice)[size] == window->key[start + size])
            size++;
        if (!(*choice)[size] && start + size >= *at && !splits_number(window, start + size)) {
            *at = start + size;
            found = true;
        }
    }
    return found;
}

static bool take_token(const Token *token, const Window *window, size_t *at, Match *match) {
    if (token->choices.count)
        return token->starts & start_bit(window->key[*at]) &&
               take_choice(token->choices, window, at);
    size_t end = field_end(token->field, window, *at);
    if (!end)
        return false;
    if (token->field != FIELD_NUMBER && match->count < MOST_CAPTURES)
        match->captures[match->count++] = (Capture){token->field, {*at, end}};
    *at = end;
    return true;
}

// Takes the tokens at `start` where they end between `least` and `most`, and widens the match.
static bool take(const Token *tokens, size_t count, const Window *window, size_t start,
                 size_t least, size_t most, Match *match) {
    size_t at = start, captured = match->count, taken = 0;
    while (taken < count && take_token(&tokens[taken], window, &at, match))
        taken++;
    if (taken < count || at < least || at > most) {
        match->count = captured;
        return false;
    }
    match->span.start = start < match->span.start ? start : match->span.start;
    match->span.end = at > match->span.end ? at : match->span.end;
    return true;
}

static bool take_before(const Token *tokens, size_t count, const Window *window, size_t gap,
                        Match *match) {
    size_t edge = match->span.start, reach = gap;
    for (size_t i = 0; i < count; i++)
        reach += tokens[i].longest;
    for (size_t back = 0; back <= edge && back <= reach; back++) {
        if (take(tokens, count, window, edge - back, edge > gap ? edge - gap : 0, edge, match))
            return true;
    }
    return false;
}

static bool take_after(const Token *tokens, size_t count, const Window *window, size_t gap,
                       Match *match) {
    size_t edge = match->span.end;
    for (size_t start = edge; start <= window->size && start <= edge + gap; start++) {
        if (take(tokens, count, window, start, 0, window->size, match))
            return true;
    }
    return false;
}

bool pattern_match(const Pattern *pattern, const Window *window, size_t at, Match *match) {
    const Segment *segments = pattern->segments.items, *home = &segments[pattern->anchor_segment];
    size_t head = pattern->anchor_token;
    *match = (Match){.span = {at, at}};
    if (!take_after(home->tokens.items + head, home->tokens.count - head, window, 0, match) ||
        !take_before(home->tokens.items, head, window, 0, match))
        return false;
    for (size_t i = pattern->anchor_segment + 1; i < pattern->segments.count; i++) {
        if (!take_after(segments[i].tokens.items, segments[i].tokens.count, window, segments[i].gap,
                        match))
            return false;
    }
    for (size_t i = pattern->anchor_segment; i-- > 0;) {
        if (!take_before(segments[i].tokens.items, segments[i].tokens.count, window,
                         segments[i + 1].gap, match))
            return false;
    }
    return true;
}
