#include "source/inner_files.h"

#include "base/path.h"

enum { LONGEST_NAME = 1024, DEEPEST_NAME = 32 };

static InnerFile *add(InnerFiles *files, const char *path, FileKind kind) {
    InnerFile *inner = NEW(files->arena, InnerFile);
    // No disk has this device, so the store tells these apart as it does other files.
    *inner = (InnerFile){path, {kind, .device = UINT64_MAX, .inode = files->by_path.count + 1}};
    map_put(files->arena, &files->by_path, path, inner);
    return inner;
}

static bool is_plain(Strings parts) {
    EACH (part, parts) {
        if (!**part || str_equal(*part, ".") || str_equal(*part, "..") || strpbrk(*part, "\\:"))
            return false;
    }
    return parts.count && parts.count <= DEEPEST_NAME;
}

const char *inner_file_add(const Source *source, const char *top, const char *name, uint64_t size,
                           Unpacker *unpack, const void *origin) {
    InnerFiles *files = source->inner_files;
    Arena *arena = files->arena;
    Strings parts = strlen(name) <= LONGEST_NAME ? str_split(arena, name, "/") : (Strings){0};
    if (!is_plain(parts))
        return NULL;
    top = path_normalize(arena, top);
    InnerFile *inner = map_get(&files->by_path, top);
    inner = inner ? inner : add(files, top, FILE_FOLDER);
    for (size_t i = 0; i < parts.count; i++) {
        if (inner->info.kind != FILE_FOLDER)
            return NULL;
        const char *path = path_join(arena, inner->path, parts.items[i]);
        InnerFile *next = map_get(&files->by_path, path);
        if (!next) {
            PUSH(arena, inner->names, parts.items[i]);
            next = add(files, path, i + 1 < parts.count ? FILE_FOLDER : FILE_REGULAR);
        }
        inner = next;
    }
    if (inner->info.kind != FILE_REGULAR)
        return NULL;
    if (!inner->origin) {
        inner->info.size = size;
        inner->unpack = unpack;
        inner->origin = origin;
    }
    return inner->path;
}

InnerFile *inner_file_at(const Source *source, const char *path) {
    if (!source->inner_files || !source->inner_files->by_path.count)
        return NULL;
    return map_get(&source->inner_files->by_path,
                   path_normalize(source->arena, source_absolute(source, path)));
}

Reader inner_file_content(const Source *source, InnerFile *inner) {
    if (inner && inner->unpack) {
        inner->content = inner->unpack(source->inner_files->arena, inner->origin);
        inner->unpack = NULL;
    }
    return inner ? inner->content : (Reader){0};
}
