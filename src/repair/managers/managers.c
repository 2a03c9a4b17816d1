#include "repair/managers/managers.h"

#include "base/path.h"

Strings resolution_specs(Arena *arena, const Resolution *resolution) {
    Strings specs = {0};
    EACH (package, resolution->added)
        PUSH(arena, specs, package->spec);
    return specs;
}

const char *manager_failure(Arena *arena, const char *program, SubprocessResult result) {
    enum { LAST_LINES = 3 };
    Strings lines = str_words(arena, *result.errors ? result.errors : result.output, "\r\n"),
            last = {0};
    for (size_t i = lines.count > LAST_LINES ? lines.count - LAST_LINES : 0; i < lines.count; i++)
        PUSH(arena, last, str_trim(arena, lines.items[i]));
    return SAY(arena, last.count ? MSG_MANAGER_FAILED_SAYING : MSG_MANAGER_FAILED,
               path_name(program), str_number(arena, result.status),
               strings_join(arena, last, " "));
}

void words_add(Arena *arena, Strings *words, const char *more) {
    Strings each = str_words(arena, more, " ");
    EACH (word, each)
        PUSH(arena, *words, *word);
}
