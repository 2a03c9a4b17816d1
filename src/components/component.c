#include "components/component.h"

bool component_answers_to(Arena *arena, const Component *component, const char *name) {
    name = package_normal_name(arena, name);
    return str_equal(component->name, name) || package_named(component->packages, name) ||
           (component->module && str_equal(package_normal_name(arena, component->module), name));
}

const Component *component_named(Arena *arena, Components components, const char *name) {
    EACH (component, components) {
        if (str_equal((*component)->name, name))
            return *component;
    }
    EACH (component, components) {
        if (component_answers_to(arena, *component, name))
            return *component;
    }
    return NULL;
}
