#include "source/settings.h"

#include <strings.h>

// What follows `key` on the next line that starts with it. Moves `text` past that line's start.
static const char *after_key(const char **text, const char *key) {
    while (*text) {
        const char *line = *text + strspn(*text, " \t");
        const char *end = strchr(line, '\n');
        *text = end ? end + 1 : NULL;
        if (strncasecmp(line, key, strlen(key)) == 0)
            return line + strlen(key) + strspn(line + strlen(key), " \t");
    }
    return NULL;
}

const char *setting_in(Arena *arena, const char *text, const char *key, char separator) {
    for (const char *rest; (rest = after_key(&text, key));) {
        if (*rest == separator)
            return str_trim(arena, str_until(arena, rest + 1, "\n"));
    }
    return NULL;
}

const char *last_setting_in(Arena *arena, const char *text, const char *key, char separator) {
    const char *last = NULL;
    for (const char *rest; (rest = after_key(&text, key));)
        last = *rest == separator ? rest : last;
    return last ? str_trim(arena, str_until(arena, last + 1, "\n")) : NULL;
}

const char *python_string_in(Arena *arena, const char *code, const char *name) {
    for (const char *rest; (rest = after_key(&code, name));) {
        if (*rest != '=' && *rest != ':') // the colon starts a type annotation
            continue;
        const char *quote = strpbrk(str_until(arena, rest, "\n#"), "'\"");
        return quote ? str_until(arena, quote + 1, "'\"") : NULL;
    }
    return NULL;
}

const char *first_line_of(const Source *source, const char *path) {
    const char *line = str_until(source->arena, source_read_text(source, path), "\n");
    return line ? str_trim(source->arena, line) : NULL;
}
