// The toolkit's files that TensorFlow needs to compile kernels at run time: ptxas and libdevice.
#ifndef ONGPU_RECIPES_TENSORFLOW_JIT_H
#define ONGPU_RECIPES_TENSORFLOW_JIT_H

#include "recipes/tensorflow/build.h"

// Never an error: whether a program compiles anything depends on the program.
void tensorflow_find_jit_files(Replay *replay, const TensorflowBuild *build);

#endif
