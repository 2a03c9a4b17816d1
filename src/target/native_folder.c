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

Strings native_folder_files(BinaryStore *store, const char *folder) {
    const Source *source = store->source;
    Arena *arena = source->arena;
    Strings folders = places_below(source, folder, SUBFOLDERS), holding = {0}, linking = {0};
    Map seen = {0};
    EACH (one, folders) {
        Strings names = source_list(source, *one);
        EACH (name, names) {
            const char *path = source_tidy_path(source, path_join(arena, *one, *name));
            const char *real = is_nvidias(*name) ? NULL : source_real_path(source, path);
            const Binary *binary =
                real && map_add(arena, &seen, real) ? store_sound(store, path) : NULL;
            if (!binary || !binary_machine_name(binary->machine))
                continue;
            if (fatbin_without_link_stub(&binary->file, binary_gpu_code(binary)).size)
                PUSH(arena, holding, path);
            else if (links_gpu_library(arena, binary))
                PUSH(arena, linking, path);
        }
    }
    return holding.count ? holding : linking;
}
