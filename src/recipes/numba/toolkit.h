// Where numba looks for the parts of CUDA's toolkit that it compiles with: its cuda_paths.py.
#ifndef ONGPU_RECIPES_NUMBA_TOOLKIT_H
#define ONGPU_RECIPES_NUMBA_TOOLKIT_H

#include "replay/replay.h"

// The text of a file of numba-cuda's target, or NULL.
const char *numba_cuda_source(const Replay *replay, const char *relative);
// NVVM, libdevice, and NVRTC where this release asks for it.
void numba_require_toolkit(Replay *replay);

#endif
