// What a program does that bears on the GPU, in order, and its replay in one process.
#ifndef ONGPU_PROGRAM_PROGRAM_H
#define ONGPU_PROGRAM_PROGRAM_H

#include "replay/recipe.h"

typedef enum {
    STEP_IMPORT,
    STEP_PRELOAD, // the component's own function that loads its libraries
    STEP_USE,     // its first work on the GPU
} StepKind;

typedef struct {
    StepKind kind;
    const Component *component;
    const char *provider; // for a use; NULL for the default
} Step;

typedef LIST(Step) Program;

// Adds an import and, if asked for and the component has one, its preloading.
void program_import(Arena *arena, Program *program, const Component *component, bool preload);
void program_use(Arena *arena, Program *program, const Component *component, const char *provider);
// Returns the trace of the last step's component.
Trace *program_replay(Survey *survey, Components components, Process *process, Program program);

#endif
