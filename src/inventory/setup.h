// What a bug report is asked for beside the libraries: the system, compilers, variables, packages.
#ifndef ONGPU_INVENTORY_SETUP_H
#define ONGPU_INVENTORY_SETUP_H

#include "packages/packages.h"
#include "target/survey.h"

typedef struct {
    const char *path;
    const char *version; // may be NULL
    bool on_path;        // it is what the command `nvcc` runs
} Compiler;

typedef struct {
    const char *system, *kernel, *glibc, *machine; // each may be NULL
    LIST(Compiler) compilers;
    Strings variables; // those that steer the loader, CUDA or a framework, as NAME=VALUE
    Packages packages; // pip's and conda's that belong to the GPU stack
} Setup;

// The starts of the names that are listed beside those of the loader and of NVIDIA.
typedef struct {
    Strings variables, packages;
} SetupNames;

Setup *setup_survey(const Survey *survey, const Process *process, SetupNames names);
// Only its `compilers`: every nvcc, the one on PATH first.
void setup_find_compilers(const Survey *survey, Setup *setup);

#endif
