// The lines that lead from a program to one of its steps.
#ifndef ONGPU_FINDING_CHAIN_H
#define ONGPU_FINDING_CHAIN_H

#include "text/text.h"

typedef enum { HOP_NONE, HOP_IMPORTS, HOP_CALLS, HOP_SETS, HOP_OPENS } HopAction;

typedef struct {
    const char *path;
    const char *shown; // relative to the current folder, where it lies below that
    bool own;          // the user's, and no installed package's
} CodeFile;

typedef struct {
    const CodeFile *file; // NULL for code that ongpu has written to start the program
    const char *name;     // of what it imports, calls, sets or opens
    int cell;             // of a notebook, or 0
    int line;             // in that cell, or in the file
    HopAction action;
} Hop;

// From the last hop back to the program's first. Steps share their beginnings.
typedef struct Chain {
    const struct Chain *before;
    Hop hop;
} Chain;

typedef LIST(const Hop *) Hops;

const Chain *chain_add(Arena *arena, const Chain *chain, Hop hop);
// In the program's order.
Hops chain_hops(Arena *arena, const Chain *chain);
// The last line of the user's own code, or else the first of all; NULL for NULL.
const Hop *chain_place(const Chain *chain);
// "app.py:3"; NULL for NULL.
const char *hop_place(Arena *arena, const Hop *hop);
// "app.py:3 imports shop.model".
const char *hop_text(Arena *arena, const Hop *hop);
const char *hop_action_name(HopAction action);

#endif
