#include "program/installed.h"

#include "base/path.h"
#include "components/discover.h"
#include "recipes/recipes.h"
#include "replay/default_reading.h"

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
    if (!survey->python)
        return installed_with_recipes(survey);
    Components *known = &file_index(survey)->components;
    if (known->count)
        return *known;
    Components components = installed_with_recipes(survey);
    EACH (component, components)
        component_claim(survey, (Component *)*component,
                        str_words(survey->arena, (*component)->recipe->parts, " "));
    components_discover(survey, &DEFAULT_RECIPE, &components);
    return *known = components;
}

static bool import_library(Replay *replay) {
    const char *path = replay->survey->library;
    const CompiledFile *file = map_get(&replay->survey->files->by_path, path);
    replay_set_package(replay, file->holding->package);
    replay->trace->title = path_name(path);
    if (file->holding->component && file->holding->component->recipe->lends_libraries)
        replay_import_base(replay, file->holding->component, TIE_LINKED);
    return default_load_entry(replay, path, IMPORT_FAILS);
}

const Component *installed_library(Survey *survey) {
    static const Recipe RECIPE = {.import = import_library};
    installed_components(survey);
    CompiledFile *file = map_get(&survey->files->by_path, survey->library);
    if (!file || !file->holding || !file_matters(survey, file))
        return NULL;
    Component *component = NEW(survey->arena, Component);
    *component = (Component){NATIVE.name, .recipe = &RECIPE};
    PUSH(survey->arena, component->holdings, file->holding);
    if (file->holding->package)
        PUSH(survey->arena, component->packages, file->holding->package);
    return component;
}
