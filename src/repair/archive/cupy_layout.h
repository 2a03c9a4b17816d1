// CuPy opens cuDNN and cuTENSOR from ROOT/CUDA/NAME/VERSION/lib, where its wheel's record gives
// CUDA, VERSION and the file names, and ROOT is $CUPY_CUDA_LIB_PATH or ~/.cupy/cuda_lib.
#ifndef ONGPU_REPAIR_ARCHIVE_CUPY_LAYOUT_H
#define ONGPU_REPAIR_ARCHIVE_CUPY_LAYOUT_H

#include "repair/archive/staging.h"

typedef struct {
    const char *cuda, *version; // NULL where the target has no CuPy that opens this library
    Strings files;
} CupyPin;

CupyPin cupy_pin(const Destination *destination, const char *name);

// Links the files that CuPy names, below `root`. Returns CUDA/NAME/VERSION; or NULL where the
// bundle has no files of those names, since a link must not pose as another release.
const char *cupy_lay_out(Staging *staging, const Destination *destination, const Bundle *bundle,
                         const char *libraries, const char *root);

#endif
