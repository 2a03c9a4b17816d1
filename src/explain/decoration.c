#include "explain/decoration.h"

#include "base/arena.h"

#include <stdbool.h>
#include <string.h>

enum {
    SHORTEST_SPACED = 16,
    LONGEST_CODE = 32,
    LONGEST_TITLE = 256,
    LONGEST_WORD = 160,
    MOST_PREFIXES = 8
};

static const char *const PREFIXES[] = {
#define PREFIX(shape) (shape),
#include "explain/tables/prefixes.def"
#undef PREFIX
};

// How ESC looks after a shell, a pager, syslog or a Python repr has shown it.
static const char *const SHOWN_ESCAPES[] = {"\033", "\\x1b", "\\u001b", "\\033",
                                            "\\e",  "#033",  "^[",      "ESC"};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c | ' ') >= 'a' && (c | ' ') <= 'z';
}

size_t decoration_drop_spacing(char *line, size_t size) {
    if (size < SHORTEST_SPACED)
        return size;
    // The line may start with the zero half of the line break, or with a Markdown quote.
    size_t first = line[0] == ' ' || line[0] == '`', kept = 0;
    for (size_t at = first + 1; at + 1 < size; at += 2) {
        if (line[at] != ' ')
            return size;
    }
    for (size_t at = first; at < size; at += 2)
        line[kept++] = line[at];
    return kept;
}

static size_t escape_before(const char *line, size_t end) {
    for (size_t i = 0; i < COUNT_OF(SHOWN_ESCAPES); i++) {
        size_t size = strlen(SHOWN_ESCAPES[i]);
        if (size <= end && memcmp(line + end - size, SHOWN_ESCAPES[i], size) == 0)
            return size;
    }
    return 0;
}

// The size of "[1;31m" and its like. A paste often loses the ESC; then only a colour counts.
static size_t code_size(const char *at, size_t left, bool after_escape) {
    size_t size = 1;
    while (size < left && size < LONGEST_CODE &&
           (is_digit(at[size]) || at[size] == ';' || at[size] == '?'))
        size++;
    if (size == left || !is_letter(at[size]))
        return 0;
    bool colour = at[size] == 'm' && (size > 1 || size + 1 == left || !is_letter(at[size + 1]));
    return after_escape || colour ? size + 1 : 0;
}

// A window title or a link's address, which ends with BEL or with ESC and a backslash.
static size_t title_size(const char *at, size_t left) {
    for (size_t size = 2; size < left && size < LONGEST_TITLE; size++) {
        if (at[size] == '\a' || (at[size] == '\\' && at[size - 1] == '\033'))
            return size + 1;
    }
    return 0;
}

size_t decoration_drop_colours(char *line, size_t size) {
    if (!memchr(line, '[', size) && !memchr(line, '\033', size))
        return size;
    size_t kept = 0;
    for (size_t at = 0; at < size;) {
        size_t dropped = 0;
        if (line[at] == '[') {
            size_t escape = escape_before(line, kept);
            dropped = code_size(line + at, size - at, escape != 0);
            kept -= dropped ? escape : 0;
        } else if (line[at] == '\033' && size - at > 2 && line[at + 1] != '[') {
            dropped = line[at + 1] == ']'   ? title_size(line + at, size - at)
                      : line[at + 1] == '(' ? 3
                                            : 0;
        }
        if (dropped)
            at += dropped;
        else
            line[kept++] = line[at++];
    }
    return kept;
}

static bool fits(const char *shape, char c) {
    switch (*shape) {
    case '9':
    case 'd':
        return is_digit(c);
    case '@':
        return is_letter(c);
    case '~':
        return c != ' ' && c != shape[1];
    case '_':
        return c == ' ';
    default:
        return c == *shape;
    }
}

static size_t shape_size(const char *shape, const char *line, size_t size) {
    size_t at = 0;
    for (; *shape; shape++) {
        bool repeats = *shape == '9' || *shape == '@' || *shape == '~' || *shape == ' ';
        size_t start = at, most = repeats ? LONGEST_WORD : 1;
        if (*shape == '%') { // the next character as itself
            if (at == size || line[at++] != *++shape)
                return 0;
            continue;
        }
        while (at < size && at - start < most && fits(shape, line[at]))
            at++;
        if (at == start && !(*shape == ' ' && at == size))
            return 0;
    }
    return at;
}

size_t decoration_prefix_size(const char *line, size_t size) {
    size_t at = 0;
    for (int count = 0; count < MOST_PREFIXES; count++) {
        size_t start = at, found = 0;
        while (start < size && (line[start] == ' ' || line[start] == '\t'))
            start++;
        for (size_t i = 0; i < COUNT_OF(PREFIXES) && !found && start < size; i++) {
            if (PREFIXES[i][0] == '%' || fits(PREFIXES[i], line[start]))
                found = shape_size(PREFIXES[i], line + start, size - start);
        }
        if (!found)
            break;
        at = start + found;
    }
    return at;
}
