// Loads a compiled file as its package means it to load: after the components that it links, and
// after those of its own and its requirements' libraries that the loader would not find.
#ifndef ONGPU_REPLAY_SUPPLY_H
#define ONGPU_REPLAY_SUPPLY_H

#include "replay/replay.h"

// As replay_require.
Object *supply_require(Replay *replay, const char *path, Effect effect);
// Records no fault. Returns the number of problems that keep the file from loading.
size_t supply_attempt(Replay *replay, const char *path);

#endif
