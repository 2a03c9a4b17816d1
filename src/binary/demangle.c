#include "binary/demangle.h"

#define HAVE_DECL_BASENAME 1 // else the header declares its own
#include <libiberty/demangle.h>
#include <setjmp.h>

// A short symbol can stand for an enormous name, and the library offers no other way to stop.
enum { LONGEST_NAME = 400 };

typedef struct {
    Arena *arena;
    Buffer name;
    jmp_buf too_long;
} Demangling;

static void append(const char *text, size_t length, void *context) {
    Demangling *demangling = context;
    if (demangling->name.count + length > LONGEST_NAME)
        longjmp(demangling->too_long, 1); // it holds no memory meanwhile
    buffer_append(demangling->arena, &demangling->name, text, length);
}

const char *demangle(Arena *arena, const char *symbol) {
    Demangling demangling = {arena};
    if (setjmp(demangling.too_long))
        return symbol;
    return cplus_demangle_v3_callback(symbol, DMGL_ANSI, append, &demangling)
               ? buffer_finish(arena, &demangling.name)
               : symbol;
}
