// What torch does on Windows to find its DLLs.
#ifndef ONGPU_RECIPES_TORCH_DLLS_H
#define ONGPU_RECIPES_TORCH_DLLS_H

#include "replay/replay.h"

// _load_dll_libraries().
void torch_load_dlls(Replay *replay);

#endif
