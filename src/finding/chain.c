#include "finding/chain.h"

const Chain *chain_add(Arena *arena, const Chain *chain, Hop hop) {
    return hop.file ? arena_copy(arena, &(Chain){chain, hop}, sizeof(Chain)) : chain;
}

Hops chain_hops(Arena *arena, const Chain *chain) {
    Hops hops = {0};
    for (const Chain *link = chain; link; link = link->before)
        PUSH(arena, hops, NULL);
    for (size_t i = hops.count; chain && i; chain = chain->before)
        hops.items[--i] = &chain->hop;
    return hops;
}

const Hop *chain_place(const Chain *chain) {
    while (chain && chain->before && !chain->hop.file->own)
        chain = chain->before;
    return chain ? &chain->hop : NULL;
}

const char *hop_place(Arena *arena, const Hop *hop) {
    if (!hop)
        return NULL;
    return hop->cell ? SAY(arena, MSG_PLACE_IN_CELL, hop->file->shown, str_number(arena, hop->cell),
                           str_number(arena, hop->line))
                     : str_format(arena, "%s:%d", hop->file->shown, hop->line);
}

const char *hop_text(Arena *arena, const Hop *hop) {
    static const Message TEXTS[] = {MSG_NONE, MSG_HOP_IMPORTS, MSG_HOP_CALLS, MSG_HOP_SETS,
                                    MSG_HOP_OPENS};
    return hop->action ? SAY(arena, TEXTS[hop->action], hop_place(arena, hop), hop->name) : NULL;
}

const char *hop_action_name(HopAction action) {
    static const char *const NAMES[] = {NULL, "imports", "calls", "sets", "opens"};
    return NAMES[action];
}
