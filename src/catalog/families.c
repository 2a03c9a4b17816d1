#include "catalog/families.h"

#include <string.h>

static const Family FAMILIES[] = {
#define MEMBERS(...) ((const FamilyMember[]){__VA_ARGS__, {0}})
#define FAMILY(id, ...) {FAMILY_##id, __VA_ARGS__},
#include "catalog/families.def"
#undef FAMILY
};

const Family *family_get(FamilyId id) {
    return id == FAMILY_NONE ? NULL : &FAMILIES[id - 1];
}

// Thousands of the system's names pass through family_of, and few have the two letters after "lib"
// that one of NVIDIA's has.
static bool starts_like_a_member(const char *name) {
    enum { LETTERS = 32 };
    static bool pairs[LETTERS][LETTERS], filled;
    if (!filled) {
        EACH_FAMILY (family) {
            EACH_MEMBER (member, family)
                pairs[member->stem[3] & (LETTERS - 1)][member->stem[4] & (LETTERS - 1)] = true;
        }
        filled = true;
    }
    return str_starts(name, "lib") && name[3] &&
           pairs[name[3] & (LETTERS - 1)][name[4] & (LETTERS - 1)];
}

static bool stem_matches(const char *stem, const char *name, size_t length) {
    size_t same = 0;
    while (same < length && stem[same] == name[same])
        same++;
    return same < length ? stem[same] == '*' : !stem[same];
}

const Family *family_of(const char *file_name) {
    char room[SONAME_ROOM];
    file_name = dll_as_soname(file_name, room);
    const char *ending = starts_like_a_member(file_name) ? strstr(file_name, ".so") : NULL;
    if (!ending)
        return NULL;
    EACH_FAMILY (family) {
        EACH_MEMBER (member, family) {
            if (stem_matches(member->stem, file_name, (size_t)(ending - file_name)))
                return family;
        }
    }
    return NULL;
}

Version so_version(const char *file_name) {
    char room[SONAME_ROOM];
    return version_parse(str_after(dll_as_soname(file_name, room), ".so."));
}

const char *so_stem(Arena *arena, const char *file_name) {
    char room[SONAME_ROOM];
    const char *soname = dll_as_soname(file_name, room), *ending = strstr(soname, ".so");
    return ending ? str_slice(arena, soname, (size_t)(ending - soname)) : file_name;
}

bool so_has_stem(const char *file_name, const char *stem) {
    char room[SONAME_ROOM];
    const char *soname = dll_as_soname(file_name, room);
    return str_starts(soname, stem) && str_starts(soname + strlen(stem), ".so");
}

bool is_cudnn_part(const char *file_name) {
    const Family *family = family_of(file_name);
    return family && family->product == PRODUCT_CUDNN && !so_has_stem(file_name, "libcudnn");
}

static bool carries_major(const Family *family, int cuda_major) {
    return version_parse(family->so_versions[cuda_major - OLDEST_CUDA]).part[0] == cuda_major;
}

int cuda_major_of_soname(const char *soname) {
    const Family *family = family_of(soname);
    Version version = so_version(soname);
    if (!family || family->product != PRODUCT_TOOLKIT || !version.count)
        return 0;
    int major = 0, matches = 0;
    for (int i = 0; i < CUDA_MAJORS; i++) {
        if (family->so_versions[i] &&
            version_parse(family->so_versions[i]).part[0] == version.part[0]) {
            major = OLDEST_CUDA + i;
            matches++;
        }
    }
    // Most libraries carry the CUDA major itself, also in releases outside the table.
    if (!matches && carries_major(family, NEWEST_CUDA - 1) && carries_major(family, NEWEST_CUDA))
        return version.part[0];
    return matches == 1 ? major : 0;
}

const char *toolkit_soname(Arena *arena, const char *stem, int cuda_major) {
    const Family *family = family_of(str_format(arena, "%s.so", stem));
    int column = cuda_major - OLDEST_CUDA;
    if (!family || column < 0 || column >= CUDA_MAJORS || !family->so_versions[column])
        return NULL;
    return str_format(arena, "%s.so.%s", stem, family->so_versions[column]);
}

Strings driver_sonames(Arena *arena, bool extras) {
    Strings names = strings_of(arena, "libcuda.so"); // some programs open the developer's link
    EACH_FAMILY (family) {
        if (family->product != PRODUCT_DRIVER || (family->id != FAMILY_DRIVER && !extras))
            continue;
        EACH_MEMBER (member, family) {
            PUSH(arena, names, member->soname);
            PUSH(arena, names, str_format(arena, "%s.dll", member->dll_stem));
        }
    }
    return names;
}
