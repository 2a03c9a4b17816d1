#include "repair/archive/cupy_layout.h"

#include "base/path.h"

#include <jansson.h>

// NULL for anything but the plain name of a file or folder.
static const char *plain_name(Arena *arena, const json_t *value) {
    const char *text = json_string_value(value);
    return str_empty(text) || *text == '.' || strchr(text, '/') ? NULL : str_copy(arena, text);
}

CupyPin cupy_pin(const Destination *destination, const char *name) {
    const Source *source = destination->survey->source;
    const char *path = destination->python
                           ? python_find_path(source, destination->python, "cupy/.data/_wheel.json")
                           : NULL;
    const char *text = path ? source_read_text(source, path) : NULL;
    json_t *wheel = text ? json_loads(text, 0, NULL) : NULL;
    const json_t *entry = json_object_get(wheel, name),
                 *files = json_object_get(entry, "filenames");
    CupyPin pin = {plain_name(source->arena, json_object_get(wheel, "cuda")),
                   plain_name(source->arena, json_object_get(entry, "version"))};
    for (size_t i = 0; i < json_array_size(files); i++)
        strings_add(source->arena, &pin.files, plain_name(source->arena, json_array_get(files, i)));
    bool preloads = !str_equal(json_string_value(json_object_get(wheel, "packaging")), "conda");
    json_decref(wheel);
    return preloads && pin.cuda && pin.version && pin.files.count ? pin : (CupyPin){0};
}

const char *cupy_lay_out(Staging *staging, const Destination *destination, const Bundle *bundle,
                         const char *libraries, const char *root) {
    Arena *arena = destination->survey->arena;
    const char *name = bundle->release.kind->name;
    CupyPin pin = cupy_pin(destination, name);
    if (!pin.version || !item_at(bundle->items, path_join(arena, "lib", pin.files.items[0])))
        return NULL;
    const char *folder = str_format(arena, "%s/%s/%s", pin.cuda, name, pin.version);
    // Every library is linked: cuDNN looks for its parts in the folder that it was opened from.
    EACH (item, bundle->items) {
        const char *file = path_name(item->path);
        if (str_equal(path_parent(arena, item->path), "lib") && so_version(file).count)
            staging_link(staging, str_format(arena, "%s/%s/lib/%s", root, folder, file),
                         path_join(arena, libraries, file));
    }
    return folder;
}
