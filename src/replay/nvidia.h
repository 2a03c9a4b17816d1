// What NVIDIA's own libraries open at run time, whichever framework calls them.
#ifndef ONGPU_REPLAY_NVIDIA_H
#define ONGPU_REPLAY_NVIDIA_H

#include "replay/replay.h"

// The CUDA runtime opens the driver. `holder` is the object that calls the runtime or embeds it.
void nvidia_open_driver(Replay *replay, Object *holder, Effect without_driver, Effect without_gpu);

typedef struct {
    Effect on_error;    // what the framework does where cuDNN returns an error
    bool legacy_api;    // it calls cudnnConvolutionForward and its kin
    bool tries_engines; // it times every engine that there is, and takes one that works
} CudnnUse;

// A first convolution through `cudnn`, the front library, which may be NULL.
void nvidia_use_cudnn(Replay *replay, Object *cudnn, CudnnUse use);
// A first compilation through `nvrtc`, which may be NULL.
void nvidia_use_nvrtc(Replay *replay, Object *nvrtc, Effect effect);
// A first engine build through `nvinfer`, which may be NULL.
void nvidia_use_tensorrt(Replay *replay, Object *nvinfer, Effect effect);
// The library with this stem that `object` links to, directly or not; or NULL.
Object *nvidia_linked(Replay *replay, Object *object, const char *stem);

#endif
