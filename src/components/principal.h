// Which of a component's compiled files its GPU work cannot do without.
#ifndef ONGPU_COMPONENTS_PRINCIPAL_H
#define ONGPU_COMPONENTS_PRINCIPAL_H

#include "components/startup.h"

typedef struct {
    CompiledFiles alternatives;
    bool named; // the code that runs at the import imports one, or has its name in a string
} OptionalPart;

typedef struct {
    CompiledFiles principal; // alternatives, of which one must load; the likeliest first
    bool uses_gpu;           // else they only link another component
    bool is_plug_in;         // they are a side line of a package that works without them
    LIST(OptionalPart *) optional;
} Roles;

Roles component_roles(Survey *survey, const Component *component);
// The package that has unpacked its own files over the component's, or NULL.
const Package *component_overwriter(Survey *survey, const Component *component);

#endif
