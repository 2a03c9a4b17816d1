#include "program/installed.h"

#include "recipes/recipes.h"

Components installed_with_recipes(const Survey *survey) {
    Components components = {0};
    Recipes all = recipes_all();
    for (size_t i = 0; i < all.count; i++) {
        const Component *component = recipe_find(survey, all.items[i]);
        if (component)
            PUSH(survey->arena, components, component);
    }
    return components;
}

Components installed_components(Survey *survey) {
    return installed_with_recipes(survey);
}
