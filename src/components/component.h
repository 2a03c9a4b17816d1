// A package, or a native program, that has GPU code or loads some.
#ifndef ONGPU_COMPONENTS_COMPONENT_H
#define ONGPU_COMPONENTS_COMPONENT_H

#include "packages/packages.h"

typedef struct Recipe Recipe;
typedef struct Holding Holding;
typedef struct CompiledFile CompiledFile;
typedef LIST(CompiledFile *) CompiledFiles;

typedef struct {
    const char *name;   // its recipe's, or else its distribution's
    const char *module; // what a program imports; NULL for a native program
    const char *folder; // the module's; NULL where its files are gone
    Packages packages;  // all that claim that folder
    const Recipe *recipe;
    LIST(Holding *) holdings; // its compiled files
} Component;

typedef LIST(const Component *) Components;

// By its own name, a distribution's or its module's, as a user may spell them.
bool component_answers_to(Arena *arena, const Component *component, const char *name);
const Component *component_named(Arena *arena, Components components, const char *name);

#endif
