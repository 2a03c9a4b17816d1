// The .pth file by which `ongpu fix` loads libraries when a framework is imported. It is one
// self-contained line of Python, so it needs neither ongpu nor any other file.
#ifndef ONGPU_PYTHON_IMPORT_HOOK_H
#define ONGPU_PYTHON_IMPORT_HOOK_H

#include "base/str.h"

#include <stdint.h>

typedef struct {
    const char *soname;
    const char *path; // absolute, or relative to the folder that holds the framework
} HookLibrary;

typedef struct {
    const char *module;
    // A file of the framework, below the folder that holds it. Another size means another build,
    // for which the hook does nothing.
    const char *stamp;
    uint64_t stamp_size;
    LIST(HookLibrary) libraries; // each after those that it needs
    bool windows;
} ImportHook;

typedef LIST(ImportHook) ImportHooks;

const char *import_hook_file_name(Arena *arena, const char *module);
const char *import_hook_text(Arena *arena, const ImportHook *hook);
// Reads one line of a .pth file. False for any line that import_hook_text did not write.
bool import_hook_parse(Arena *arena, const char *line, ImportHook *hook);

#endif
