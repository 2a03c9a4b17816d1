// The search of NVIDIA's cuda-pathfinder package, through which CuPy 14 finds its files.
#ifndef ONGPU_REPLAY_PATHFINDER_H
#define ONGPU_REPLAY_PATHFINDER_H

#include "replay/replay.h"

// load_nvidia_dynamic_lib() for a stem such as "libcublas". It takes the newest CUDA's copy,
// whatever the caller is built for. Finding nothing is no fault; a file that does not load is.
Object *pathfinder_load(Replay *replay, const char *stem, Effect effect);
// The one name that it asks for, whatever the CUDA; NULL for a library of the toolkit.
const char *pathfinder_fixed_soname(const char *stem);
// Its last resort: the toolkit around the CUDA runtime that a fresh interpreter gets by name. NULL
// also where the installed release of `searcher`, a file of the package, does not look there.
const char *pathfinder_canary_root(Replay *replay, const char *searcher);
// The folders that find_nvidia_header_directory("cudart") tries, in its order.
Strings pathfinder_header_folders(Replay *replay);

#endif
