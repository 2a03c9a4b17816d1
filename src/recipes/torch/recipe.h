// torch as the base of a package that computes through it without linking it.
#ifndef ONGPU_RECIPES_TORCH_RECIPE_H
#define ONGPU_RECIPES_TORCH_RECIPE_H

#include "replay/replay.h"

// Imports torch, whose faults are then the importer's too. NULL where it is not installed.
const Trace *torch_import_as_base(Replay *replay);
// The same for a package that cannot do without it. NULL also where it has no working CUDA.
const Trace *torch_require_cuda(Replay *replay);

#endif
