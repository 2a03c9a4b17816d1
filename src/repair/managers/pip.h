// What resolving and staging with pip or uv share.
#ifndef ONGPU_REPAIR_MANAGERS_PIP_H
#define ONGPU_REPAIR_MANAGERS_PIP_H

#include "repair/managers/managers.h"

typedef struct {
    const char *name; // "pip" or "uv"; NULL where neither is to be had
    bool uv;
    Subprocess process;
} PipCommand;

// `pip VERB` or `uv pip VERB` for the draft's Python, offline where that is asked for.
PipCommand pip_command(const Draft *draft, const char *verb);

#endif
