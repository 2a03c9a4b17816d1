// Opening a library that is the target, or that an app opens by its path.
#ifndef ONGPU_RECIPES_NATIVE_OPENING_H
#define ONGPU_RECIPES_NATIVE_OPENING_H

#include "replay/replay.h"

// NULL where it does not load.
Object *native_open_library(Replay *replay, const char *path);

#endif
