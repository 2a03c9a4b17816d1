// The names that NVIDIA's libraries have on Windows. The tables and the recipes speak of SONAMEs,
// and these functions translate: libcudnn_ops.so.9 is cudnn_ops64_9.dll.
#ifndef ONGPU_CATALOG_DLL_NAMES_H
#define ONGPU_CATALOG_DLL_NAMES_H

#include "base/str.h"

#define ZLIBWAPI "zlibwapi.dll"

enum { SONAME_ROOM = 96 };

// How a DLL's name holds the version.
typedef enum {
    DLL_MAJOR,      // cublas64_12
    DLL_RUNTIME,    // cudart64_110 up to CUDA 11, then cudart64_12
    DLL_COMPILER,   // nvrtc64_112_0, and nvrtc64_120_0 for all of CUDA 12
    DLL_LINKER,     // the same without the 64: nvJitLink_120_0
    DLL_RELEASE,    // nvrtc-builtins64_129
    DLL_FROM_TENTH, // nvinfer up to TensorRT 8, then nvinfer_10
    DLL_PLAIN,      // cutensor
    DLL_NONE,       // there is no DLL, or its name does not follow from the SONAME
} DllNumbering;

bool is_dll_name(const char *name);
// The SONAME that a DLL's file name stands for, written to `room`. Any other name is returned.
const char *dll_as_soname(const char *name, char room[SONAME_ROOM]);
// The reverse. Any libNAME.so becomes NAME.dll; other names that stand for no DLL are returned.
const char *dll_of_soname(Arena *arena, const char *soname);
// Windows takes a DLL's name in any letter case.
bool library_names_equal(const char *a, const char *b);
// Where a wheel for Windows keeps the libraries that one for Linux has in `folder`.
const char *dll_wheel_folder(Arena *arena, const char *folder);
// The function that zlibwapi.dll has always exported under this ordinal, or NULL.
const char *zlibwapi_function(Arena *arena, unsigned ordinal);

#endif
