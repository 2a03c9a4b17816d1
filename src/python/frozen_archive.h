// The archive at the end of a program that PyInstaller has built.
#ifndef ONGPU_PYTHON_FROZEN_ARCHIVE_H
#define ONGPU_PYTHON_FROZEN_ARCHIVE_H

#include "base/map.h"
#include "base/reader.h"
#include "base/version.h"
#include "source/inner_files.h"

typedef struct {
    const char *name; // dotted
    Reader packed;    // its code, compressed
    int minor;        // of the Python that compiled it
    bool is_package, is_script;
} FrozenModule;

typedef struct {
    Version python;
    const char *library;  // the file name of that Python
    const char *contents; // the folder beside the program that holds the rest; NULL for none
    bool one_file;        // it holds the libraries too, and unpacks them at each start
    bool damaged;
    LIST(FrozenModule) modules;
    Map answers; // remembered by frozen_code_names
} FrozenArchive;

// NULL where `bytes` do not end with such an archive, or with one and a signature.
FrozenArchive *frozen_archive_read(Arena *arena, Reader bytes);
// Takes a FrozenModule, and gives its outline.
Unpacker frozen_module_outline;
// Whether `word` occurs in the code, outside the packages in `skipped`, which spaces separate.
bool frozen_code_names(Arena *arena, FrozenArchive *frozen, const char *word, const char *skipped);

#endif
