#include "os/dynamic_library.h"

#include "base/path.h"
#include "os/wide_windows.h"

// A bare name is a DLL of the system's. One with a path finds what it imports beside itself.
void *dynamic_open(const char *path) {
    Arena *arena = arena_create();
    HMODULE library = LoadLibraryExW(wide_program_path(arena, path), NULL,
                                     path_is_absolute(path) ? LOAD_WITH_ALTERED_SEARCH_PATH
                                                            : LOAD_LIBRARY_SEARCH_SYSTEM32);
    DWORD error = GetLastError();
    arena_destroy(arena);
    SetLastError(error);
    return library;
}

AnyFunction dynamic_function(void *library, const char *name) {
    return (AnyFunction)GetProcAddress(library, name);
}

const char *dynamic_error(Arena *arena, const char *path) {
    const char *reason = error_text(arena, GetLastError());
    return str_trim(arena, str_format(arena, "%s: %s", path_show(arena, path), reason));
}
