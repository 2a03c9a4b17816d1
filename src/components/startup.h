// What importing a component does, as far as its own Python files show.
#ifndef ONGPU_COMPONENTS_STARTUP_H
#define ONGPU_COMPONENTS_STARTUP_H

#include "components/files.h"
#include "python/imports.h"

// One import that leaves its Python files.
typedef struct {
    const char *module;
    CompiledFile *file; // one of its own compiled modules; NULL for another package's module
    ImportCertainty certainty;
} StartupImport;

typedef struct {
    LIST(StartupImport) imports; // in Python's order
    Map named;                   // the stems of its compiled files that this code mentions
    bool opens_libraries;        // through ctypes, or a helper that does
    bool searches_wheels;        // for NVIDIA's libraries, whoever has installed them
    bool refuses_other_cuda;     // than that of the package that it extends
} Startup;

// Read once for each survey.
const Startup *component_startup(Survey *survey, const Component *component);

#endif
