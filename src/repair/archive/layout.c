#include "repair/archive/layout.h"

#include "base/path.h"

#include <string.h>

static const struct {
    const char *ending, *system;
} FOREIGN_LIBRARIES[] = {{".dll", "Windows"}, {".dylib", "macOS"}, {".so", "Linux"}};

static bool is_number(const char *name) {
    return version_parse(name).count && !name[strspn(name, "0123456789.")];
}

static void add_variant(Arena *arena, Contents *contents, const char *folder) {
    EACH (variant, contents->variants) {
        if (str_equal(variant->folder, folder))
            return;
    }
    const char *name = path_name(str_ends(folder, "/x64") ? path_parent(arena, folder) : folder);
    PUSH(arena, contents->variants,
         (Variant){folder, version_parse(is_number(name) ? name : NULL)});
}

Contents layout_survey(Arena *arena, const Members *members, bool windows) {
    Contents contents = {0};
    const char *system = NULL;
    Map tops = {0};
    EACH (entry, members->all) {
        const char *path = (*entry)->path, *top = str_until(arena, path, "/");
        if (map_add(arena, &tops, top))
            PUSH(arena, contents.tops, top);
        for (size_t i = 0; i < COUNT_OF(FOREIGN_LIBRARIES); i++) {
            const char *ending = FOREIGN_LIBRARIES[i].ending;
            bool own = str_equal(ending, windows ? ".dll" : ".so");
            if (!own &&
                (str_ends(path, ending) || str_contains(path, str_format(arena, "%s.", ending))))
                system = FOREIGN_LIBRARIES[i].system;
        }
        const BundleKind *kind = bundle_kind_of_library(arena, path_name(path));
        if (!kind || is_dll_name(path) != windows || str_contains(path, "/stubs/") ||
            (contents.kind && kind != contents.kind))
            continue;
        contents.kind = kind;
        add_variant(arena, &contents, path_parent(arena, path));
    }
    contents.system = contents.kind ? NULL : system;
    return contents;
}

typedef struct {
    Arena *arena;
    const BundleKind *kind;
    const char *libraries;  // the chosen folder
    const char *all_libs;   // the one that holds every variant
    const char *near, *top; // above that; they differ under TensorRT's targets/NAME
    bool wheel, windows;
} Shape;

// What follows `folder` in `path`, or NULL where it lies elsewhere.
static const char *below(const char *path, const char *folder) {
    if (str_equal(folder, "."))
        return path;
    return path_within(path, folder) && !str_equal(path, folder) ? path + strlen(folder) + 1 : NULL;
}

static const char *library_destination(const Shape *shape, const char *rest) {
    // TensorRT's stubs would take the place of the toolkit's.
    bool stub = str_starts(rest, "stubs/") && shape->kind->product != PRODUCT_TOOLKIT;
    bool other_variant = is_number(str_until(shape->arena, rest, "/"));
    return stub || other_variant ? NULL : path_join(shape->arena, "lib", rest);
}

// The DLLs go to bin wherever they lay, and their import libraries to lib.
static const char *windows_destination(const Shape *shape, const char *path) {
    Arena *arena = shape->arena;
    const char *name = path_name(path), *rest = below(path, shape->top);
    if (is_dll_name(name))
        return str_equal(path_parent(arena, path), shape->libraries) ? path_join(arena, "bin", name)
                                                                     : NULL;
    if (str_starts(rest, "lib/")) {
        const char *folder = str_until(arena, rest + strlen("lib/"), "/");
        bool other_variant =
            is_number(folder) && !strings_contain(str_words(arena, shape->libraries, "/"), folder);
        return other_variant ? NULL : path_join(arena, "lib", name);
    }
    if (str_starts(rest, "include/") || str_starts(rest, "bin/"))
        return rest;
    return !rest || shape->wheel ? NULL : path_join(arena, "share", rest);
}

// NULL for a member that is left out.
static const char *destination(const Shape *shape, const char *path) {
    Arena *arena = shape->arena;
    const char *name = path_name(path), *rest = below(path, shape->libraries);
    if (shape->wheel && str_starts(str_lower(arena, name), "licen"))
        return path_join(arena, "share", name);
    if (shape->wheel && str_ends(name, ".py"))
        return NULL;
    if (shape->windows)
        return windows_destination(shape, path);
    // A wheel's libraries may share their folder with other files.
    bool own_folder = !str_equal(shape->all_libs, shape->near);
    if (rest && (own_folder || (str_starts(rest, "lib") && !strchr(rest, '/'))))
        return library_destination(shape, rest);
    if (own_folder && below(path, shape->all_libs))
        return NULL;
    rest = below(path, shape->near);
    rest = rest ? rest : below(path, shape->top);
    if (str_starts(rest, "include/") || str_starts(rest, "bin/"))
        return rest;
    return !rest || shape->wheel || str_starts(rest, "targets/") ? NULL
                                                                 : path_join(arena, "share", rest);
}

static Shape shape_of(Arena *arena, const Members *members, const BundleKind *kind,
                      const Variant *variant) {
    Shape shape = {arena, kind, variant->folder};
    shape.all_libs = variant->cuda.count ? path_parent(arena, variant->folder) : variant->folder;
    const char *name = path_name(shape.all_libs);
    bool own_folder = str_equal(name, "lib") || str_equal(name, "lib64");
    shape.top = shape.near = own_folder ? path_parent(arena, shape.all_libs) : shape.all_libs;
    const char *above = path_parent(arena, shape.near);
    if (str_equal(path_name(above), "targets"))
        shape.top = path_parent(arena, above);
    EACH (member, members->all) {
        const char *path = (*member)->path;
        shape.wheel |= str_ends(path, ".dist-info/WHEEL");
        shape.windows |= is_dll_name(path) && str_equal(path_parent(arena, path), variant->folder);
    }
    for (const char *folder = variant->folder; shape.windows && !str_equal(folder, ".");
         folder = path_parent(arena, folder)) {
        if (str_equal(path_name(folder), "bin") || str_equal(path_name(folder), "lib"))
            shape.top = path_parent(arena, folder);
    }
    return shape;
}

// The first member along a link's chain that is installed too; else the chain's end, or NULL.
static const Member *link_target(const Shape *shape, const Members *members, const Member *link) {
    do {
        link = members_follow(shape->arena, members, link);
    } while (link && link->link && !destination(shape, link->path));
    return link;
}

static const Member *chain_end(Arena *arena, const Members *members, const Member *member) {
    while (member && member->link)
        member = members_follow(arena, members, member);
    return member;
}

const char *layout_items(Arena *arena, const Members *members, const BundleKind *kind,
                         const Variant *variant, Items *items) {
    Shape shape = shape_of(arena, members, kind, variant);
    Map taken = {0}, placed_files = {0};
    EACH (entry, members->all) {
        const Member *member = *entry, *end = chain_end(arena, members, member);
        Item item = {destination(&shape, member->path), member->file};
        if (!end && str_starts(item.path, "lib/") && str_contains(path_name(item.path), ".so"))
            return member->path;
        if (!item.path || !end || !end->file || !map_add(arena, &taken, item.path))
            continue;
        if (member->link)
            item.link = destination(&shape, link_target(&shape, members, member)->path);
        if (member->link && (!item.link || str_equal(item.link, item.path))) {
            // It leads into another variant, so the first such link becomes the file.
            item.link = map_get(&placed_files, end->path);
            item.file = item.link ? NULL : end->file;
            if (item.file)
                map_put(arena, &placed_files, end->path, str_copy(arena, item.path));
        }
        PUSH(arena, *items, item);
    }
    return NULL;
}

const Item *item_at(Items items, const char *path) {
    EACH (item, items) {
        if (str_equal(item->path, path))
            return item;
    }
    return NULL;
}

const char *link_text_between(Arena *arena, const char *from, const char *to) {
    Buffer text = {0};
    const char *folder = path_parent(arena, from);
    for (; !path_within(to, folder) && !str_equal(folder, "."); folder = path_parent(arena, folder))
        buffer_add(arena, &text, "../");
    const char *rest = path_is_root(folder) ? to + strlen(folder) : below(to, folder);
    buffer_add(arena, &text, rest ? rest : ".");
    return buffer_finish(arena, &text);
}
