// The compiled files of a Python environment, by who installed them.
#ifndef ONGPU_COMPONENTS_FILES_H
#define ONGPU_COMPONENTS_FILES_H

#include "components/component.h"
#include "target/survey.h"

struct CompiledFile {
    const char *path;
    Holding *holding;       // NULL for a library of conda's or a frozen app's own folder
    uint64_t recorded_size; // 0 where no list states one
    CompiledFile *namesake; // the next file of the same name
    CompiledFile *rival;    // another package's claim to the same path, or NULL

    // The rest is read by file_inspect.
    bool inspected;
    enum { FILE_SOUND, FILE_DAMAGED, FILE_GONE, FILE_NO_LIBRARY } state;
    uint64_t size, gpu_bytes;
    Strings needed;

    enum { GPU_NOT_ASKED, GPU_UNUSED, GPU_USED } gpu; // remembered by file_uses_gpu
};

// What one package has installed, or one module that no package's list names.
struct Holding {
    const Package *package; // may be NULL
    const char *site;       // the folder that its modules are imported from
    Strings tops;           // the names in that folder that it has files in
    CompiledFiles files;
    const Component *component; // that it belongs to, or NULL
    bool says_cuda;             // by its name or its requirements, where none of its files shows it
};

// A RECORD that cannot be used.
typedef struct {
    const Package *package;
    const char *path, *problem;
} BadList;

typedef struct FileIndex {
    LIST(Holding *) holdings;
    Map by_name, by_path, by_package;
    Components components;
    Map by_module;     // components, once they are found
    Map known_by_name; // those of them that have a recipe
    LIST(BadList) bad_lists;
} FileIndex;

// Read once for each survey. Only the lists are read, not the files.
FileIndex *file_index(Survey *survey);
// The file of that name that `needer` would be meant to get, or NULL.
CompiledFile *file_named(Survey *survey, const Holding *needer, const char *name);
CompiledFile *file_inspect(Survey *survey, CompiledFile *file);
// By its name: Python's modules do not start with "lib", and no DLL is one.
bool file_is_module(const CompiledFile *file);
// "_C" for _C.abi3.so, and "libfoo" for libfoo.so.2.
const char *file_stem(Arena *arena, const char *path);
// A name without the hash that auditwheel or delvewheel has put in it.
const char *name_without_hash(Arena *arena, const char *name);
// The package that has unpacked another file over this one, or NULL.
const Package *file_overwriter(const Survey *survey, const CompiledFile *file);

#endif
