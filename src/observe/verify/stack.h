// The sets of libraries that the layers are probed with, each as check's replay found it.
#ifndef ONGPU_OBSERVE_VERIFY_STACK_H
#define ONGPU_OBSERVE_VERIFY_STACK_H

#include "observe/verify/probe.h"

typedef struct {
    const Trace *trace;
    Findings findings;
    const char *framework; // NULL for a library that is probed for its own sake
} Stack;

typedef struct {
    LIST(Stack) stacks;
    Findings findings;   // all of check's
    Libraries inventory; // only where no framework decides
    const char *prefix;  // may be NULL
} Stacks;

// One for each framework that has GPU support.
Stacks stacks_of_frameworks(Arena *arena, const TargetResult *target);
// Where no framework decides: one for each library that the loader finds by its name. With a
// `prefix`, cuDNN and TensorRT count only from there. `target` and `host` may be NULL.
void stacks_add_reachable(const Setting *setting, const Target *target, Host *host,
                          const char *prefix, Stacks *stacks);
// The stack's library of that stem, found or not; NULL where it asks for none.
const UsedLibrary *stack_library(Arena *arena, const Stack *stack, const char *stem);

#endif
