#include "repair/managers/managers.h"

#include "base/path.h"

const char *spec_name(Arena *arena, const char *spec) {
    return package_normal_name(arena, str_until(arena, spec, "[<>=!~ ("));
}

static bool range_accepts(const char *range, Version version) {
    Version bound = version_parse(range + strspn(range, "<>=!~ "));
    int order =
        version_compare(strchr(range, '*') ? version_head(version, bound.count) : version, bound);
    bool or_equal = range[1] == '=' && order == 0;
    switch (*range) {
    case '<':
        return order < 0 || or_equal;
    case '>':
        return order > 0 || or_equal;
    case '!':
        return order != 0;
    case '~':
        return order >= 0 && version_compare(version_head(version, bound.count - 1),
                                             version_head(bound, bound.count - 1)) == 0;
    default:
        return order == 0;
    }
}

bool spec_accepts(Arena *arena, const char *spec, const char *version) {
    Strings ranges = str_words(arena, strpbrk(spec, "<>=!~"), ",");
    EACH (range, ranges) {
        const char *clause = *range + strspn(*range, " ");
        if (*clause && !range_accepts(clause, version_parse(version)))
            return false;
    }
    return true;
}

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
