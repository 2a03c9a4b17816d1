// A folder of native programs, such as a conda environment that has no Python.
#ifndef ONGPU_TARGET_NATIVE_FOLDER_H
#define ONGPU_TARGET_NATIVE_FOLDER_H

#include "binary/store.h"

// Its programs and libraries that hold GPU code. Where none does, those that link one of NVIDIA's
// libraries or another back end. NVIDIA's own files are left out.
Strings native_folder_files(BinaryStore *store, const char *folder);

#endif
