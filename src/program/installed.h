// The components of a target, each with its recipe.
#ifndef ONGPU_PROGRAM_INSTALLED_H
#define ONGPU_PROGRAM_INSTALLED_H

#include "replay/recipe.h"

// Only those that have a recipe of their own, which is quick.
Components installed_with_recipes(const Survey *survey);
Components installed_components(Survey *survey);
// For the survey's `library`; NULL where that is no package's file that uses the GPU or a
// component.
const Component *installed_library(Survey *survey);

#endif
