#include "target/native_folder.h"

#include "base/path.h"
#include "binary/fatbin.h"
#include "catalog/backends.h"
#include "catalog/families.h"
#include "machine/places.h"

static const char SUBFOLDERS[] = ". bin lib lib64 Library/bin";
// The starts of the names of NVIDIA's files that are in no family.
static const char *const NVIDIAS[] = {"libnv",         "libnpp",        "libcufftw", "libcufile",
                                      "libcusolver",   "libcupti",      "libcuinj",  "libaccinj",
                                      "libcheckpoint", "libpcsampling", "nv",        "npp",
                                      "cufftw",        "cusolver"};

static bool is_nvidias(const char *name) {
    for (size_t i = 0; i < COUNT_OF(NVIDIAS); i++) {
        if (str_starts(name, NVIDIAS[i]))
            return true;
    }
    return family_of(name);
}

static bool links_gpu_library(Arena *arena, const Binary *binary) {
    EACH (needed, binary->needed) {
        const Family *family = family_of(*needed);
        if (family && family->product != PRODUCT_ZLIB)
            return true;
    }
    return other_backend_linked_by(arena, binary);
}

// ONNX Runtime's providers are no use without the core that opens them, so that stands for them.
static bool is_core(const char *name) {
    return str_starts(name, "libonnxruntime.so") || library_names_equal(name, "onnxruntime.dll");
}

Strings native_gpu_files(BinaryStore *store, Strings paths) {
    const Source *source = store->source;
    Arena *arena = source->arena;
    Strings holding = {0}, linking = {0}, cores = {0};
    Map seen = {0}, with_core = {0};
    EACH (path, paths) {
        if (is_core(path_name(*path)))
            map_add(arena, &with_core, path_parent(arena, *path));
    }
    EACH (path, paths) {
        const char *name = path_name(*path);
        bool is_part = str_contains(name, "onnxruntime_providers_") &&
                       map_get(&with_core, path_parent(arena, *path));
        const char *real = is_part || is_nvidias(name) ? NULL : source_real_path(source, *path);
        if (!real || !map_add(arena, &seen, real))
            continue;
        const Binary *binary = store_sound(store, *path);
        bool readable = binary && binary_machine_name(binary->machine);
        if (is_core(name))
            PUSH(arena, cores, *path);
        else if (readable && fatbin_without_link_stub(&binary->file, binary_gpu_code(binary)).size)
            PUSH(arena, holding, *path);
        else if (readable && links_gpu_library(arena, binary))
            PUSH(arena, linking, *path);
    }
    Strings files = holding.count ? holding : linking;
    EACH (core, cores)
        PUSH(arena, files, *core);
    return files;
}

Strings native_folder_files(BinaryStore *store, const char *folder) {
    const Source *source = store->source;
    Arena *arena = source->arena;
    Strings folders = places_below(source, folder, SUBFOLDERS), paths = {0};
    EACH (one, folders) {
        Strings names = source_list(source, *one);
        EACH (name, names)
            PUSH(arena, paths, source_tidy_path(source, path_join(arena, *one, *name)));
    }
    return native_gpu_files(store, paths);
}
