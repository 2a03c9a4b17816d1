// On Windows, without the wheel of libraries, TensorRT's bindings search PATH themselves.
#ifndef ONGPU_RECIPES_TENSORRT_DLLS_H
#define ONGPU_RECIPES_TENSORRT_DLLS_H

#include "replay/replay.h"

// `module` is the path of their extension. Returns false where they raise.
bool tensorrt_load_dlls(Replay *replay, const char *module);

#endif
