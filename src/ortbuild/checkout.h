// The user's checkout of ONNX Runtime, and what its own files ask for.
#ifndef ONGPU_ORTBUILD_CHECKOUT_H
#define ONGPU_ORTBUILD_CHECKOUT_H

#include "ortbuild/needs.h"
#include "source/source.h"

typedef struct {
    const char *top, *script; // real paths
    BuildNeeds needs;
    Strings flags;              // that the script takes
    const char *cmake;          // the text of the CMake files that declare options
    bool finds_cudnn_by_soname; // so that pip's cuDNN, which has no libcudnn.so, will do
    bool splits_own_path;       // at spaces, when it links the CUDA provider
    Strings empty_submodules;
} Checkout;

// Returns an error or NULL.
const char *checkout_read(const Source *source, const char *folder, Checkout *checkout);
bool checkout_takes(const Checkout *checkout, const char *flag);

#endif
