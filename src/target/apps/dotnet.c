// .NET opens a native library by its path: in the folders of the native files that deps.json lists
// for the platform, then in the app's own. What that library needs is left to the system's loader.
#include "base/path.h"
#include "machine/places.h"
#include "target/apps/layout.h"
#include "target/native_folder.h"

#include <jansson.h>

typedef struct {
    const AppSearch *search;
    App *app;
    Strings runtimes; // the identifiers that fit, the best first
    Strings folders;
} Manifest;

static const char *runtime_of(Arena *arena, AppPlatform platform, const char *system) {
    return str_format(arena, "%s-%s", system, platform.machine == ELF_AARCH64 ? "arm64" : "x64");
}

// Up to .NET 7, the identifiers of Windows' releases fit too.
static Strings fitting_runtimes(Arena *arena, AppPlatform platform, const char *target) {
    bool old = version_below(version_parse(str_after(target, "Version=v")), "8");
    const char *names = !platform.windows ? "linux unix"
                        : old             ? "win10 win81 win8 win7 win"
                                          : "win";
    Strings systems = str_words(arena, names, " "), runtimes = {0};
    EACH (system, systems) {
        PUSH(arena, runtimes, runtime_of(arena, platform, *system));
        PUSH(arena, runtimes, *system);
    }
    PUSH(arena, runtimes, "any");
    return runtimes;
}

static void add_asset(Manifest *manifest, const char *relative) {
    const AppSearch *search = manifest->search;
    Arena *arena = search->arena;
    const char *path = path_normalize(arena, path_join(arena, search->folder, relative));
    const char *name = path_name(path);
    if (!path_within(path, search->folder))
        return;
    if (manifest->app->platform.windows)
        path = source_match_case(search->source, path);
    strings_add(arena, &manifest->folders, path_parent(arena, path));
    if (!source_exists(search->source, path) &&
        (str_contains(name, "onnxruntime.") || str_contains(name, "onnxruntime_providers_cuda.")))
        strings_add(arena, &manifest->app->gone, path);
}

// Of each package, only the files for the best identifier that it has any for.
static void add_package(Manifest *manifest, json_t *package) {
    const char *path;
    json_t *asset;
    bool found = false;
    for (size_t i = 0; !found && i < manifest->runtimes.count; i++) {
        json_object_foreach(json_object_get(package, "runtimeTargets"), path, asset) {
            if (str_equal(json_string_value(json_object_get(asset, "assetType")), "native") &&
                str_equal(json_string_value(json_object_get(asset, "rid")),
                          manifest->runtimes.items[i])) {
                add_asset(manifest, path);
                found = true;
            }
        }
    }
    // Publishing for one platform has put these beside the program.
    json_object_foreach(found ? NULL : json_object_get(package, "native"), path, asset)
        add_asset(manifest, path_name(path));
}

static Strings searched_folders(const AppSearch *search, App *app, json_t *document) {
    const char *target =
        json_string_value(json_object_get(json_object_get(document, "runtimeTarget"), "name"));
    Manifest manifest = {search, app, fitting_runtimes(search->arena, app->platform, target)};
    json_t *packages = json_object_get(json_object_get(document, "targets"), target ? target : "");
    for (void *at = json_object_iter(packages); at; at = json_object_iter_next(packages, at))
        add_package(&manifest, json_object_iter_value(at));
    strings_add(search->arena, &manifest.folders, search->folder);
    return manifest.folders;
}

// `seen` holds the names that an earlier folder has, or is NULL to take every file.
static Strings libraries_in(const AppSearch *search, const App *app, Strings folders, Map *seen) {
    Strings paths = {0};
    EACH (folder, folders) {
        Strings names = source_list(search->source, *folder);
        EACH (name, names) {
            if (app_is_library(*name, app->platform.windows) &&
                (!seen || map_add(search->arena, seen, *name)))
                PUSH(search->arena, paths, path_join(search->arena, *folder, *name));
        }
    }
    return paths;
}

// LLamaSharp, Whisper.net and others choose among such folders with code of their own.
static Strings unlisted_folders(const AppSearch *search, const App *app, Strings searched) {
    Arena *arena = search->arena;
    const char *runtime = runtime_of(arena, app->platform, app->platform.windows ? "win" : "linux");
    const char *patterns =
        str_replace(arena, "runtimes/RID runtimes/RID/native runtimes/RID/native/* runtimes/*/RID",
                    "RID", runtime);
    Strings all = places_below(search->source, search->folder, patterns), unlisted = {0};
    EACH (folder, all) {
        if (!strings_contain(searched, *folder) && source_is_folder(search->source, *folder))
            PUSH(arena, unlisted, *folder);
    }
    return unlisted;
}

static void describe(const AppSearch *search, App *app, json_t *document) {
    Arena *arena = search->arena;
    app->gone = (Strings){0};
    app->folders = searched_folders(search, app, document);
    Strings paths = libraries_in(search, app, app->folders, &(Map){0});
    Strings unlisted = unlisted_folders(search, app, app->folders);
    app->own_libraries = libraries_in(search, app, unlisted, NULL);
    EACH (path, app->own_libraries)
        PUSH(arena, paths, *path);
    EACH (folder, unlisted)
        PUSH(arena, app->folders, *folder);
    app->entries = native_gpu_files(search->store, paths);
    if (!app->entries.count && app->gone.count)
        PUSH(arena, app->entries, app->gone.items[0]);
}

// The app's path without an ending, or NULL.
static const char *stem_of_app(const AppSearch *search) {
    static const char *const ENDINGS[] = {".runtimeconfig.json", ".deps.json"};
    Arena *arena = search->arena;
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        const char *name = search->file ? path_name(search->file) : "*";
        bool has_ending = str_ends(name, ".exe") || str_ends(name, ".dll");
        name = str_slice(arena, name, strlen(name) - (has_ending ? strlen(".exe") : 0));
        Strings files = source_glob(search->source, search->folder,
                                    str_format(arena, "%s%s", name, ENDINGS[i]));
        if (files.count)
            return str_slice(arena, files.items[0], strlen(files.items[0]) - strlen(ENDINGS[i]));
    }
    return NULL;
}

// The program that is published with it settles the platform.
static const char *find_host(const AppSearch *search, App *app, const char *stem) {
    const char *const paths[] = {stem, str_format(search->arena, "%s.exe", stem)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const Binary *binary = store_sound(search->store, paths[i]);
        if (binary && binary_is_program(binary) && binary_machine_name(binary->machine)) {
            app->platform = app_platform_of(binary);
            return paths[i];
        }
    }
    return NULL;
}

bool find_dotnet_app(const AppSearch *search, App *app) {
    Arena *arena = search->arena;
    const char *stem = stem_of_app(search);
    if (!stem)
        return false;
    const char *path = str_format(arena, "%s.deps.json", stem);
    const char *text = source_read_text(search->source, path);
    json_t *document = text ? json_loads(text, 0, NULL) : NULL;
    if (!document && source_exists(search->source, path)) {
        app->error = SAY(arena, MSG_CANNOT_READ, path, text_of(MSG_APP_NOT_JSON));
        return true;
    }
    // Built on another system, a portable app still runs here through `dotnet`.
    const char *host = find_host(search, app, stem);
    const AppPlatform order[] = {search->platforms[0], host ? app->platform : search->platforms[1]};
    for (size_t i = 0; !app->entries.count && i < COUNT_OF(order); i++) {
        app->platform = order[i];
        describe(search, app, document);
    }
    json_decref(document);
    app->launcher = host ? app_program(search, app, host) : NULL;
    app->launcher = app->launcher ? app->launcher : app_program_on_path(search, app, "dotnet");
    return true;
}
