// An ONNX Runtime in an app or a native program that has no CUDA provider.
#ifndef ONGPU_RECIPES_ONNXRUNTIME_BACKENDS_H
#define ONGPU_RECIPES_ONNXRUNTIME_BACKENDS_H

#include "replay/replay.h"

// Names its other way to a GPU, or else records that it has none. `provider` is the path of the
// CUDA provider that it lacks; `core` may be NULL.
void onnxruntime_report_no_cuda(Replay *replay, const char *provider, const Binary *core);

#endif
