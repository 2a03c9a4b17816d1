// The components of a target, each with its recipe.
#ifndef ONGPU_PROGRAM_INSTALLED_H
#define ONGPU_PROGRAM_INSTALLED_H

#include "replay/recipe.h"

// Only those that have a recipe of their own, which is quick.
Components installed_with_recipes(const Survey *survey);
Components installed_components(Survey *survey);

#endif
