#include "replay/pathfinder.h"

#include "base/path.h"
#include "catalog/family_packages.h"
#include "loader/windows.h"
#include "machine/places.h"

enum { OLDEST_KNOWN_CUDA = 12 };

typedef struct {
    const char *stem;
    const char *dependencies; // loaded first, even where the library itself is absent
    const char *soname;       // for a library that is not the toolkit's
} Descriptor;

static const Descriptor DESCRIPTORS[] = {
    {"libcublas", "libcublasLt"},
    {"libcusparse", "libnvJitLink"},
    {"libcusolver", "libnvJitLink libcusparse libcublasLt libcublas"},
    {"libcutensor", "libcublasLt", "libcutensor.so.2"},
    {"libnccl", NULL, "libnccl.so.2"},
};

static Descriptor descriptor_of(const char *stem) {
    for (size_t i = 0; i < COUNT_OF(DESCRIPTORS); i++) {
        if (str_equal(DESCRIPTORS[i].stem, stem))
            return DESCRIPTORS[i];
    }
    return (Descriptor){stem};
}

const char *pathfinder_fixed_soname(const char *stem) {
    return descriptor_of(stem).soname;
}

static Strings sonames_of(const Replay *replay, Descriptor library) {
    Arena *arena = replay->arena;
    Strings names = {0};
    strings_add(arena, &names, survey_library_name(replay->survey, library.soname));
    for (int major = NEWEST_CUDA; major >= OLDEST_KNOWN_CUDA; major--)
        strings_add(
            arena, &names,
            survey_library_name(replay->survey, toolkit_soname(arena, library.stem, major)));
    return names;
}

static bool source_mentions(const Replay *replay, const char *file, const char *text) {
    const Survey *survey = replay->survey;
    const char *path = python_find_path(survey->source, survey->python,
                                        path_join(replay->arena, "cuda/pathfinder", file));
    return path && str_contains(source_read_text(survey->source, path), text);
}

// It asks the `site` module, so what is only on PYTHONPATH does not count.
static Strings wheel_folders(const Replay *replay, const Family *family) {
    Arena *arena = replay->arena;
    const Python *python = replay->survey->python;
    Strings added = places_listed(replay->survey->source, replay->survey->variables, "PYTHONPATH",
                                  python->windows);
    Strings folders = {0};
    for (int major = NEWEST_CUDA; major >= OLDEST_KNOWN_CUDA; major--) {
        EACH (site, python->search_path) {
            if (str_equal(*site, python->install_folder) ||
                (str_ends(*site, "-packages") && !strings_contain(added, *site)))
                strings_add(arena, &folders,
                            path_join(arena, *site, family_wheel_folder(arena, family, major)));
        }
    }
    return folders;
}

// Early releases prefer CUDA_HOME, later ones CUDA_PATH. Neither tries both.
static const char *cuda_home(const Replay *replay) {
    const char *home = survey_folder(replay->survey, "CUDA_HOME");
    const char *path = survey_folder(replay->survey, "CUDA_PATH");
    if (!home || !path)
        return home ? home : path;
    return source_mentions(replay, "_utils/env_vars.py", "(\"CUDA_PATH\", \"CUDA_HOME\")") ? path
                                                                                           : home;
}

static const char *conda_toolkit(const Replay *replay) {
    const char *prefix = survey_folder(replay->survey, "CONDA_PREFIX");
    return prefix && replay->survey->windows ? path_join(replay->arena, prefix, "Library") : prefix;
}

static void add_library_folders(const Replay *replay, Strings *folders, const char *root) {
    Strings found = places_below(replay->survey->source, root,
                                 replay->survey->windows ? "bin/x64 bin" : "lib64 lib");
    EACH (folder, found)
        strings_add(replay->arena, folders, *folder);
}

static const char *first_file(const Replay *replay, Strings folders, Strings names) {
    EACH (folder, folders) {
        EACH (name, names) {
            const char *path = path_join(replay->arena, *folder, *name);
            if (source_is_file(replay->survey->source, path))
                return path;
        }
    }
    return NULL;
}

// NVRTC opens its builtins by name, and not every build of it has a RUNPATH.
static Object *load_file(Replay *replay, const char *path, Effect effect) {
    const char *folder = path_parent(replay->arena, path);
    if (replay->survey->windows) {
        process_add_dll_folder(replay->process, folder);
        process_append_path(replay->process, folder);
    }
    Object *object = replay_require(replay, replay_ctypes(replay), path, OPEN_GLOBAL, effect);
    if (!object || !str_starts(path_name(path), "libnvrtc."))
        return object;
    const Library *nvrtc = library_describe(replay->survey, path);
    if (nvrtc->real_path && nvrtc->version.count >= 2)
        replay_try(replay, replay_ctypes(replay),
                   str_format(replay->arena, "%s/libnvrtc-builtins.so.%d.%d",
                              path_parent(replay->arena, nvrtc->real_path), nvrtc->version.part[0],
                              nvrtc->version.part[1]),
                   OPEN_GLOBAL);
    return object;
}

static Object *load_alone(Replay *replay, Descriptor library, Effect effect) {
    Arena *arena = replay->arena;
    Strings names = sonames_of(replay, library), late = {0};
    // On Windows it calls LoadLibrary itself, so PATH counts.
    Object *caller = replay->survey->windows ? NULL : replay_ctypes(replay);
    EACH (name, names) {
        if (process_find(replay->process, *name))
            return replay_require(replay, replay_ctypes(replay), *name, 0, effect);
    }
    Strings early = wheel_folders(replay, family_of(names.items[0]));
    for (size_t i = 0; replay->survey->windows && i < early.count; i++)
        early.items[i] = dll_wheel_folder(arena, early.items[i]);
    add_library_folders(replay, &early, conda_toolkit(replay));
    const char *path = first_file(replay, early, names);
    if (path)
        return load_file(replay, path, effect);
    EACH (name, names) {
        if (replay_try(replay, caller, *name, OPEN_GLOBAL))
            return replay_require(replay, caller, *name, OPEN_GLOBAL, effect);
    }
    add_library_folders(replay, &late, cuda_home(replay));
    path = first_file(replay, late, names);
    return path ? load_file(replay, path, effect) : NULL;
}

Object *pathfinder_load(Replay *replay, const char *stem, Effect effect) {
    Descriptor library = descriptor_of(stem);
    Strings dependencies = str_words(replay->arena, library.dependencies, " ");
    EACH (dependency, dependencies) {
        if (!load_alone(replay, descriptor_of(*dependency), effect))
            return NULL;
    }
    return load_alone(replay, library, effect);
}

const char *pathfinder_canary_root(Replay *replay, const char *searcher) {
    Arena *arena = replay->arena;
    if (!source_mentions(replay, searcher, "canary"))
        return NULL;
    Strings names = sonames_of(replay, descriptor_of("libcudart"));
    EACH (name, names) {
        Place place = search_first(replay->process, replay_ctypes(replay), *name);
        if (place.state != PLACE_FOUND)
            continue;
        const char *folder =
            path_parent(arena, source_tidy_path(replay->survey->source, place.path));
        const char *root = path_parent(arena, folder), *above = path_parent(arena, root);
        if (replay->survey->windows)
            return str_equal(path_name(folder), "x64") ? above : root;
        if (!str_equal(path_name(folder), "lib") && !str_equal(path_name(folder), "lib64"))
            return NULL;
        return str_equal(path_name(above), "targets") ? path_parent(arena, above) : root;
    }
    return NULL;
}

Strings pathfinder_header_folders(Replay *replay) {
    Arena *arena = replay->arena;
    Strings wheels = wheel_folders(replay, family_get(FAMILY_CUDART)), roots = {0};
    EACH (folder, wheels)
        strings_add(arena, &roots, path_parent(arena, *folder));
    const char *conda = conda_toolkit(replay);
    Strings targets =
        conda ? source_glob(replay->survey->source, conda, "targets/*/include") : (Strings){0};
    if (targets.count == 1)
        strings_add(arena, &roots, path_parent(arena, targets.items[0]));
    if (replay->survey->windows)
        strings_add(arena, &roots, conda);
    strings_add(arena, &roots, cuda_home(replay));
    strings_add(arena, &roots, pathfinder_canary_root(replay, "_headers/find_nvidia_headers.py"));
    EACH (root, roots)
        *root = path_join(arena, *root, "include");
    return roots;
}
