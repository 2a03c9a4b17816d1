#include "catalog/dll_names.h"

#include "base/version.h"
#include "catalog/families.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The one library besides NVIDIA's that is asked for by SONAME on Windows too.
static const FamilyMember OTHERS[] = {
    {"libonnxruntime", DLL_PLAIN}, {"libonnxruntime_*", DLL_PLAIN}, {0}};

enum { FIRST_NUMBERED_TENSORRT = 10, FIRST_WITHOUT_MINOR = 12, NO_NUMBER = -1 };

// From the first ordinal on, as zlib's own Visual Studio project numbers them.
static const char ZLIBWAPI_FUNCTIONS[] =
    "adler32 compress crc32 deflate deflateCopy deflateEnd deflateInit2_ deflateInit_ "
    "deflateParams deflateReset deflateSetDictionary gzclose gzdopen gzerror gzflush gzopen gzread "
    "gzwrite inflate inflateEnd inflateInit2_ inflateInit_ inflateReset inflateSetDictionary "
    "inflateSync uncompress zlibVersion gzprintf gzputc gzgetc gzseek gzrewind gztell gzeof "
    "gzsetparams zError inflateSyncPoint get_crc_table compress2 gzputs gzgets inflateCopy "
    "inflateBackInit_ inflateBack inflateBackEnd compressBound deflateBound";

bool is_dll_name(const char *name) {
    size_t length = name ? strlen(name) : 0;
    return length > 4 && strcasecmp(name + length - 4, ".dll") == 0;
}

// A family's libraries, or for FAMILY_NONE those of no family.
static const FamilyMember *members_at(int index) {
    return index == FAMILY_NONE ? OTHERS : family_get((FamilyId)index)->members;
}

static const char *dll_stem(const FamilyMember *member) {
    return member->dll_stem ? member->dll_stem : member->stem + strlen("lib");
}

// What stands between the stem and the number.
static const char *mark_of(DllNumbering numbering) {
    return numbering == DLL_LINKER || numbering == DLL_FROM_TENTH ? "_" : "64_";
}

static bool has_trailing_zero(DllNumbering numbering) {
    return numbering == DLL_COMPILER || numbering == DLL_LINKER;
}

static bool stem_fits(const char *pattern, const char *stem, size_t length) {
    size_t fixed = strcspn(pattern, "*");
    return (pattern[fixed] ? length > fixed : length == fixed) &&
           strncasecmp(pattern, stem, fixed) == 0;
}

// Where the stem ends in `base`, a name without ".dll"; 0 where it is not numbered in this way.
static size_t stem_length(DllNumbering numbering, const char *base, long *number) {
    size_t end = strlen(base), mark = strlen(mark_of(numbering));
    *number = NO_NUMBER;
    if (numbering == DLL_PLAIN)
        return end;
    if (numbering == DLL_NONE || (has_trailing_zero(numbering) && !str_ends(base, "_0")))
        return 0;
    size_t last = end - (has_trailing_zero(numbering) ? 2 : 0), first = last;
    while (first && isdigit((unsigned char)base[first - 1]))
        first--;
    if (first == last || last - first > 3 || first < mark ||
        strncmp(base + first - mark, mark_of(numbering), mark) != 0)
        return numbering == DLL_FROM_TENTH ? end : 0;
    *number = strtol(base + first, NULL, 10);
    return first - mark;
}

// NULL where `base`, in lower case, is not that library's.
static const char *soname_as(const FamilyMember *member, const char *base, char room[SONAME_ROOM]) {
    const char *stem = dll_stem(member);
    long number = NO_NUMBER;
    size_t length = stem[0] == base[0] ? stem_length(member->numbering, base, &number) : 0;
    if (!length || !stem_fits(stem, base, length))
        return NULL;
    if (member->soname)
        return member->soname;
    int used =
        snprintf(room, SONAME_ROOM, "lib%.*s.so", (int)length, strchr(stem, '*') ? base : stem);
    long major = number >= 100 || has_trailing_zero(member->numbering) ? number / 10 : number;
    bool has_minor =
        number >= 100 && (major < FIRST_WITHOUT_MINOR || member->numbering == DLL_RELEASE);
    if (number != NO_NUMBER)
        snprintf(room + used, SONAME_ROOM - (size_t)used, has_minor ? ".%ld.%ld" : ".%ld", major,
                 number % 10);
    return room;
}

const char *dll_as_soname(const char *name, char room[SONAME_ROOM]) {
    char base[SONAME_ROOM / 2] = {0};
    if (!is_dll_name(name) || strlen(name) >= sizeof base)
        return name;
    for (size_t i = 0; name[i + 4]; i++)
        base[i] = (char)tolower((unsigned char)name[i]);
    for (int i = 0; i < FAMILY_END; i++) {
        for (const FamilyMember *member = members_at(i); member->stem; member++) {
            const char *soname = soname_as(member, base, room);
            if (soname)
                return soname;
        }
    }
    return name;
}

static const char *number_in_name(Arena *arena, DllNumbering numbering, Version version) {
    int major = version.part[0], minor = version.part[1];
    switch (numbering) {
    case DLL_COMPILER:
    case DLL_LINKER:
        return str_format(arena, "%d%d_0", major, major < FIRST_WITHOUT_MINOR ? minor : 0);
    case DLL_RUNTIME:
    case DLL_RELEASE:
        if (numbering == DLL_RELEASE || major < FIRST_WITHOUT_MINOR)
            return str_format(arena, "%d%d", major, minor);
        return str_number(arena, major);
    case DLL_FROM_TENTH:
        return major < FIRST_NUMBERED_TENSORRT ? NULL : str_number(arena, major);
    case DLL_MAJOR:
        return str_number(arena, major);
    default:
        return NULL;
    }
}

static const FamilyMember *member_with_dll(const char *stem, size_t length) {
    for (int i = 0; i < FAMILY_END; i++) {
        for (const FamilyMember *member = members_at(i); member->stem; member++) {
            if (member->numbering != DLL_NONE && stem_fits(member->stem, stem, length))
                return member;
        }
    }
    return NULL;
}

const char *dll_of_soname(Arena *arena, const char *soname) {
    const char *ending = str_starts(soname, "lib") ? strstr(soname, ".so") : NULL;
    if (!ending)
        return soname;
    size_t length = (size_t)(ending - soname);
    const char *stem = str_slice(arena, soname + strlen("lib"), length - strlen("lib"));
    Version version = version_parse(str_after(ending, ".so."));
    const FamilyMember *member = member_with_dll(soname, length);
    if (!member)
        return version.count ? soname : str_format(arena, "%s.dll", stem);
    const char *number = version.count ? number_in_name(arena, member->numbering, version) : NULL;
    return str_format(arena, "%s%s%s.dll", member->dll_stem ? member->dll_stem : stem,
                      number ? mark_of(member->numbering) : "", number ? number : "");
}

bool library_names_equal(const char *a, const char *b) {
    return str_equal(a, b) || (is_dll_name(a) && b && strcasecmp(a, b) == 0);
}

const char *dll_wheel_folder(Arena *arena, const char *folder) {
    if (!str_ends(folder, "/lib"))
        return folder;
    bool unified = version_parse(str_after(folder, "nvidia/cu")).count > 0;
    return str_format(arena, "%.*s/bin%s", (int)strlen(folder) - 4, folder,
                      unified ? "/x86_64" : "");
}

const char *zlibwapi_function(Arena *arena, unsigned ordinal) {
    Strings names = str_words(arena, ZLIBWAPI_FUNCTIONS, " ");
    return ordinal >= 1 && ordinal <= names.count ? names.items[ordinal - 1] : NULL;
}
