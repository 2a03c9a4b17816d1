// NVIDIA's libraries in the target, on its loader paths and in the system's toolkit folders.
// Other environments and package caches are left out on purpose: nothing may rely on them.
#ifndef ONGPU_INVENTORY_INVENTORY_H
#define ONGPU_INVENTORY_INVENTORY_H

#include "inventory/library.h"

// The variables that name a toolkit, separated by spaces, and the one that `fix --prefix` sets.
extern const char TOOLKIT_VARIABLES[], OFFERED_PREFIX[];

// Every name of every copy for the process's machine, the target's own first.
Libraries inventory_survey(Survey *survey, const Process *process);
// One library for each installed CUDA runtime, cuDNN and TensorRT.
Libraries inventory_installations(Arena *arena, Libraries inventory);
// The same for cuBLAS, NCCL and cuTENSOR.
Libraries inventory_companions(Arena *arena, Libraries inventory);

#endif
