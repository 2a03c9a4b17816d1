// What a TensorFlow installation was built with, from the files that its build generated.
#ifndef ONGPU_RECIPES_TENSORFLOW_BUILD_H
#define ONGPU_RECIPES_TENSORFLOW_BUILD_H

#include "replay/replay.h"

#define TENSORFLOW_BUILD_INFO "python/platform/build_info.py"

typedef struct {
    Version release;
    bool cpu_only;
    Version cuda;         // unknown where no file states it
    const char *toolkit;  // the toolkit's folder on the build machine, or NULL
    const char *config;   // the text of cuda_config.h, or NULL
    const char *info;     // the text of build_info.py, or NULL
    const char *metadata; // that of a published wheel, whose requirements match its build; or NULL
} TensorflowBuild;

TensorflowBuild tensorflow_build(const Replay *replay);
// The file name that it opens for a stem such as "libcufft", or NULL.
const char *tensorflow_soname(Arena *arena, const TensorflowBuild *build, const char *stem);
// The version of a library that it was compiled against; unknown where nothing says.
Version tensorflow_built_for(const Replay *replay, const TensorflowBuild *build,
                             const Family *family);

#endif
