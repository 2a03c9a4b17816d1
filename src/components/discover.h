// Which of a Python environment's packages are components, by their files alone.
#ifndef ONGPU_COMPONENTS_DISCOVER_H
#define ONGPU_COMPONENTS_DISCOVER_H

#include "components/files.h"

// Gives a component that is known by name the files of its own packages and of `parts`, which
// are the starts of more packages' names. Comes before components_discover.
void component_claim(Survey *survey, Component *component, Strings parts);
// Adds to `components` each other package that has GPU code, or links CUDA or another component.
void components_discover(Survey *survey, const Recipe *recipe, Components *components);

// The component that an import of this dotted name belongs to, or NULL.
const Component *component_of_module(Survey *survey, const char *module);
// The other component whose library this is, or NULL.
const Component *component_of_library(Survey *survey, const Holding *needer, const char *name);
// It has GPU code or links one of NVIDIA's libraries, directly or through installed files.
bool file_uses_gpu(Survey *survey, CompiledFile *file);
// The same, or it links another component.
bool file_matters(Survey *survey, CompiledFile *file);
// As rmm-cu12 and cuda-bindings do. False for NULL.
bool name_says_cuda(Arena *arena, const Package *package);
// False for NVML, which only watches the GPU.
bool is_cuda_library(Arena *arena, const char *name);

#endif
