#ifndef ONGPU_RECIPES_ONNXRUNTIME_RECIPE_H
#define ONGPU_RECIPES_ONNXRUNTIME_RECIPE_H

#include "replay/replay.h"

// Asks `core`, a loaded libonnxruntime, for its CUDA provider. Returns false where it has none.
bool onnxruntime_use_from_c(Replay *replay, Object *core);

#endif
