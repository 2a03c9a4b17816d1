// A folder of native programs, such as a conda environment that has no Python.
#ifndef ONGPU_TARGET_NATIVE_FOLDER_H
#define ONGPU_TARGET_NATIVE_FOLDER_H

#include "binary/store.h"

// Those that hold GPU code; where none does, those that link one of NVIDIA's libraries or another
// back end. Then each ONNX Runtime. NVIDIA's own files are left out.
Strings native_gpu_files(BinaryStore *store, Strings paths);
// The same of the programs and libraries in a folder.
Strings native_folder_files(BinaryStore *store, const char *folder);

#endif
