// CuPy's recipe in steps, which Chainer's is built from.
#ifndef ONGPU_RECIPES_CUPY_RECIPE_H
#define ONGPU_RECIPES_CUPY_RECIPE_H

#include "replay/replay.h"

// An installation of CuPy.
typedef struct {
    const char *folder; // NULL where there is none
    const char *title;
    Version version;
    const char *wheel;       // the text of _wheel.json; NULL for a build from source
    const char *environment; // the text of _environment.py
    bool from_conda, uses_pathfinder;
} Cupy;

Cupy cupy_find(const Replay *replay);
// `import cupy`. Returns false where it can get no further.
bool cupy_import(Replay *replay, const Cupy *cupy);
// An elementwise kernel and a matrix product, then the libraries behind the other routines.
void cupy_use(Replay *replay, const Cupy *cupy);

// The path of a module of cupy_backends.cuda.libs, such as "cudnn"; NULL if this build lacks it.
const char *cupy_backend(const Replay *replay, const Cupy *cupy, const char *name);
// Imports that module, after CuPy's search for its library. NULL where the module is absent.
Object *cupy_import_backend(Replay *replay, const Cupy *cupy, const char *name, Effect effect);
// The same for cuDNN, cuTENSOR or NCCL, which ordinary work does without. Returns the library.
// Its absence is a warning if it is `wanted` or the user has tried to install it, else nothing.
Object *cupy_import_add_on(Replay *replay, const Cupy *cupy, const char *name, bool wanted);

// Loads the library as _environment._preload_library() does.
void cupy_preload(Replay *replay, const Cupy *cupy, const char *name);
// A string at the top of _wheel.json, or NULL.
const char *cupy_wheel_setting(Arena *arena, const Cupy *cupy, const char *key);
// _environment.get_cuda_path() before release 14; NULL where it finds no toolkit.
const char *cupy_cuda_root(const Replay *replay);
// Reports where NVRTC would not find the headers that every kernel includes.
void cupy_check_headers(Replay *replay, const Cupy *cupy, const Library *nvrtc);

#endif
