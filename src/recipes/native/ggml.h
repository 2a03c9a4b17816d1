// ggml's back ends, whether a program links them or opens them as plug-ins.
#ifndef ONGPU_RECIPES_NATIVE_GGML_H
#define ONGPU_RECIPES_NATIVE_GGML_H

#include "replay/replay.h"

typedef struct {
    bool settled; // the trace says all that there is to say
    Verdict without_driver, without_gpu;
} GgmlUse;

// Replays ggml_backend_load_all(). A program without ggml just fails where it finds no GPU.
GgmlUse ggml_open_backends(Replay *replay);

#endif
