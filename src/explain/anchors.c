#include "explain/anchors.h"

#include <stdint.h>

// Characters share classes and long texts are cut, to keep the table small.
enum { CLASSES = 32, COMPARED = 24 };

typedef struct {
    uint32_t first_text; // its index + 1, or 0
    uint32_t fallback;   // the longest ending of this state that is a state too
    uint32_t shorter;    // the same among the states that end a text
    uint32_t depth;
} State;

struct Anchors {
    uint32_t (*next)[CLASSES];
    State *states;
    bool *ends_text;
    uint32_t *same_state; // for each text, the next one's index + 1
    uint32_t count, current;
};

static size_t class_of(char c) {
    return (unsigned char)c % CLASSES;
}

static void insert(Anchors *anchors, const char *text, uint32_t index) {
    uint32_t state = 0;
    for (uint32_t depth = 0; text[depth] && depth < COMPARED; depth++) {
        uint32_t *next = &anchors->next[state][class_of(text[depth])];
        if (!*next) {
            *next = anchors->count++;
            anchors->states[*next].depth = depth + 1;
        }
        state = *next;
    }
    anchors->same_state[index] = anchors->states[state].first_text;
    anchors->states[state].first_text = index + 1;
}

static void link_states(Arena *arena, Anchors *anchors) {
    uint32_t *queue = arena_alloc(arena, anchors->count, sizeof *queue);
    State *states = anchors->states;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        uint32_t state = queue[head];
        for (size_t c = 0; c < CLASSES; c++) {
            uint32_t child = anchors->next[state][c];
            uint32_t fallback = state ? anchors->next[states[state].fallback][c] : 0;
            if (!child) {
                anchors->next[state][c] = fallback;
                continue;
            }
            states[child].fallback = fallback;
            states[child].shorter =
                states[fallback].first_text ? fallback : states[fallback].shorter;
            anchors->ends_text[child] = states[child].first_text || states[child].shorter;
            queue[tail++] = child;
        }
    }
}

Anchors *anchors_build(Arena *arena, Strings texts) {
    size_t most = texts.count * COMPARED + 1;
    Anchors *anchors = NEW(arena, Anchors);
    anchors->next = arena_alloc(arena, most, sizeof *anchors->next);
    anchors->states = arena_alloc(arena, most, sizeof(State));
    anchors->ends_text = arena_alloc(arena, most, sizeof(bool));
    anchors->same_state = arena_alloc(arena, texts.count, sizeof(uint32_t));
    anchors->count = 1;
    for (uint32_t i = 0; i < texts.count; i++)
        insert(anchors, texts.items[i], i);
    link_states(arena, anchors);
    return anchors;
}

void anchors_search(Anchors *anchors, const char *key, size_t from, size_t to, AnchorVisitor visit,
                    void *context) {
    uint32_t current = anchors->current;
    for (size_t at = from; at < to; at++) {
        current = anchors->next[current][class_of(key[at])];
        if (!anchors->ends_text[current])
            continue;
        for (uint32_t index = current; index; index = anchors->states[index].shorter) {
            const State *state = &anchors->states[index];
            for (uint32_t text = state->first_text; text; text = anchors->same_state[text - 1])
                visit(context, text - 1, at + 1 - state->depth);
        }
    }
    anchors->current = current;
}
