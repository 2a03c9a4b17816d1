// What the frameworks' own code does only on Windows, to make their DLLs findable.
#ifndef ONGPU_RECIPES_WINDOWS_H
#define ONGPU_RECIPES_WINDOWS_H

#include "recipes/cupy/recipe.h"

// _environment._setup_win32_dll_directory().
void windows_prepare_cupy(Replay *replay, const Cupy *cupy);
// torch's _load_dll_libraries().
void windows_prepare_torch(Replay *replay);
// CTranslate2 loads the DLLs of its wheel.
void windows_prepare_ctranslate2(Replay *replay);
// Without the wheel of libraries, TensorRT's bindings search PATH themselves. `module` is the path
// of their extension. Returns false where they raise.
bool windows_prepare_tensorrt(Replay *replay, const char *module);

#endif
