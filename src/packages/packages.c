#include "packages/packages.h"

#include "base/path.h"
#include "source/settings.h"

#include <jansson.h>
#include <stdlib.h>

static void add(Arena *arena, Packages *packages, Package package) {
    PUSH(arena, *packages, arena_copy(arena, &package, sizeof package));
}

// It goes into commands, so it ends at the first character that no version holds.
static const char *pip_version(Arena *arena, const char *text) {
    static const char ALLOWED[] = "0123456789abcdefghijklmnopqrstuvwxyz.+!_";
    size_t length = text ? strspn(text, ALLOWED) : 0;
    return length ? str_slice(arena, text, length) : NULL;
}

const char *package_normal_name(Arena *arena, const char *name) {
    char *normal = str_lower(arena, name);
    for (char *c = normal; (c = strpbrk(c, "_."));)
        *c = '-';
    return normal;
}

void packages_add_pip(const Source *source, const char *site_folder, Packages *packages) {
    Arena *arena = source->arena;
    Strings names = source_list(source, site_folder);
    EACH (entry, names) {
        // pip renames a package that it is removing to start with '~'.
        if (**entry == '~' || (!str_ends(*entry, ".dist-info") && !str_ends(*entry, ".egg-info")))
            continue;
        const char *stem = str_slice(arena, *entry, (size_t)(strrchr(*entry, '.') - *entry));
        const char *name = package_normal_name(arena, str_until(arena, stem, "-"));
        add(arena, packages,
            (Package){name, pip_version(arena, str_lower(arena, str_after(stem, "-"))), MANAGER_PIP,
                      site_folder, path_join(arena, site_folder, *entry)});
    }
}

Packages packages_of_conda(const Source *source, const char *prefix) {
    Packages packages = {0};
    Strings records = source_glob(source, prefix, "conda-meta/*.json");
    EACH (record, records) {
        Strings parts = str_split(source->arena, path_name(*record), "-"); // name-version-build
        if (parts.count < 3)
            continue;
        parts.count -= 2;
        add(source->arena, &packages,
            (Package){strings_join(source->arena, parts, "-"), parts.items[parts.count],
                      MANAGER_CONDA, prefix, *record});
    }
    return packages;
}

static const char *dpkg_version(Arena *arena, const Reader *status, const char *name) {
    const char *heading = str_format(arena, "Package: %s\n", name);
    int64_t at = reader_find(status, 0, heading);
    at = at < 0 ? at : reader_find(status, (uint64_t)at, "\nVersion: ");
    if (at < 0)
        return NULL;
    Reader line = reader_slice(status, (uint64_t)at, 256);
    return setting_in(arena, str_slice(arena, (const char *)line.bytes, line.size), "Version", ':');
}

Packages packages_of_dpkg(const Source *source, bool (*wanted)(const char *name)) {
    static const char FOLDER[] = "/var/lib/dpkg/info";
    Packages packages = {0};
    Strings entries = source_list_unsorted(source, FOLDER, "");
    MappedFile status = source_map(source, "/var/lib/dpkg/status");
    EACH (entry, entries) {
        if (!str_ends(*entry, ".list") || !wanted(*entry))
            continue;
        const char *name = str_slice(source->arena, *entry, strlen(*entry) - strlen(".list"));
        name = str_until(source->arena, name, ":");
        add(source->arena, &packages,
            (Package){name, dpkg_version(source->arena, &status.data, name), MANAGER_DPKG, "/",
                      path_join(source->arena, FOLDER, *entry)});
    }
    return packages;
}

const Package *package_named(Packages packages, const char *name) {
    EACH (package, packages) {
        if (str_equal((*package)->name, name))
            return *package;
    }
    return NULL;
}

static void add_file(Arena *arena, const Package *package, const char *path, uint64_t size,
                     PackageFiles *files) {
    PUSH(arena, *files, (PackageFile){path_join(arena, package->folder, path), size});
}

static PackageFiles conda_files(const Source *source, const Package *package, const char *part) {
    PackageFiles files = {0};
    const char *text = source_read_text(source, package->metadata);
    json_t *record = text ? json_loads(text, 0, NULL) : NULL;
    const json_t *paths = json_object_get(record, "files");
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (str_contains(path, part))
            add_file(source->arena, package, str_copy(source->arena, path), 0, &files);
    }
    json_decref(record);
    return files;
}

PackageFiles package_files(const Source *source, const Package *package, const char *part) {
    if (package->manager == MANAGER_CONDA)
        return conda_files(source, package, part);
    Arena *arena = source->arena;
    bool pip = package->manager == MANAGER_PIP;
    PackageFiles files = {0};
    const char *text = source_read_text(source, pip ? path_join(arena, package->metadata, "RECORD")
                                                    : package->metadata);
    for (const char *hit = text; hit && (hit = strstr(hit, part)); hit += strcspn(hit, "\n")) {
        const char *start = hit;
        while (start > text && start[-1] != '\n')
            start--;
        // pip's lines read path,hash,size.
        Strings fields = str_split(arena, str_until(arena, start, "\r\n"), pip ? "," : "");
        add_file(arena, package, fields.items[0],
                 fields.count == 3 ? strtoull(fields.items[2], NULL, 10) : 0, &files);
    }
    return files;
}

bool package_wrote(const Source *source, const Package *package, const char *path) {
    PackageFiles files = package_files(source, package, path_name(path));
    EACH (file, files) {
        if (str_equal(file->path, path) && file->size == source_info(source, path).size)
            return true;
    }
    return false;
}

bool package_is_from_index(const Source *source, const Package *package) {
    return !source_exists(source, path_join(source->arena, package->metadata, "direct_url.json"));
}

const char *manager_name(Manager manager) {
    static const char *const NAMES[] = {"pip", "conda", "dpkg"};
    return NAMES[manager];
}

const char *package_title(Arena *arena, const Package *package) {
    return str_format(arena, "%s %s (%s)", package->name, package->version ? package->version : "?",
                      manager_name(package->manager));
}
