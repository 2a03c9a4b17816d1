#include "os/dynamic_library.h"

#include "base/str.h"

#include <dlfcn.h>
#include <string.h>

void *dynamic_open(const char *path) {
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

AnyFunction dynamic_function(void *library, const char *name) {
    void *address = dlsym(library, name);
    AnyFunction function;
    memcpy(&function, &address, sizeof function);
    return function;
}

const char *dynamic_error(Arena *arena, const char *path) {
    const char *words = dlerror(); // they name it already
    return words ? str_copy(arena, words) : path;
}
