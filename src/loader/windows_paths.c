#include "loader/windows_paths.h"

#include "base/fold.h"
#include "base/path.h"

#include <ctype.h>

static const char *const USUAL_VARIABLES[] = {
    "SystemDrive=C:",
    "SystemRoot=C:\\Windows",
    "windir=C:\\Windows",
    "ProgramData=C:\\ProgramData",
    "ProgramFiles=C:\\Program Files",
    "ProgramFiles(x86)=C:\\Program Files (x86)",
};

enum { LONGEST_VALUE = 32767 }; // of a variable, as in Windows

static const char *value_in(Arena *arena, const char *const *entries, size_t count,
                            const char *name) {
    size_t length = strlen(name);
    while (count--) {
        const char *entry = entries[count];
        if (strcspn(entry, "=") == length && entry[length] &&
            str_equal_folded(arena, str_slice(arena, entry, length), name))
            return entry + length + 1;
    }
    return NULL;
}

const char *windows_variable(Arena *arena, Strings variables, const char *name) {
    const char *value = value_in(arena, variables.items, variables.count, name);
    return str_empty(value) ? value_in(arena, USUAL_VARIABLES, COUNT_OF(USUAL_VARIABLES), name)
                            : value;
}

// A name that is not set stays as it is.
static const char *expand(Arena *arena, Strings variables, const char *text) {
    if (!strchr(text, '%'))
        return text;
    Buffer out = {0};
    while (*text) {
        const char *end = *text == '%' && out.count < LONGEST_VALUE ? strchr(text + 1, '%') : NULL;
        const char *value =
            end ? windows_variable(arena, variables,
                                   str_slice(arena, text + 1, (size_t)(end - text - 1)))
                : NULL;
        buffer_append(arena, &out, value ? value : text, value ? strlen(value) : 1);
        text = value ? end + 1 : text + 1;
    }
    return buffer_finish(arena, &out);
}

static const char *locate(const Source *source, const char *text) {
    Arena *arena = source->arena;
    if (!*text)
        return NULL;
    const char *path = path_from_windows(arena, text);
    if (!source_has_drives(source)) {
        bool has_drive = isalpha((unsigned char)path[0]) && path[1] == ':';
        if (has_drive && toupper((unsigned char)path[0]) == (source->root ? 'C' : 'Z'))
            path = str_format(arena, "/%s", path + 2 + strspn(path + 2, "/"));
        // Another drive, a server, or the PATH of a Unix shell.
        if (strchr(path, ':') || str_starts(path, "//"))
            return NULL;
    }
    return source_match_case(source, path_normalize(arena, source_absolute(source, path)));
}

const char *windows_path(const Source *source, Strings variables, const char *text) {
    Arena *arena = source->arena;
    return text ? locate(source, str_replace(arena, expand(arena, variables, text), "\"", ""))
                : NULL;
}

static Strings locate_each(const Source *source, const char *list) {
    Strings entries = str_words(source->arena, list, ";"), folders = {0};
    Map seen = {0};
    EACH (entry, entries) {
        const char *folder = strchr(*entry, '"') ? NULL : locate(source, *entry);
        if (folder && map_add(source->arena, &seen, folder))
            PUSH(source->arena, folders, folder);
    }
    return folders;
}

Strings windows_path_list(const Source *source, Strings variables, const char *list) {
    Arena *arena = source->arena;
    return locate_each(source,
                       str_replace(arena, expand(arena, variables, list ? list : ""), "\"", ""));
}

Strings windows_searched_path(const Source *source, Strings variables) {
    const char *list = windows_variable(source->arena, variables, "PATH");
    // On Windows the variables were replaced at sign-in, and the loader takes what is left as text.
    return locate_each(
        source, list && !source_has_drives(source) ? expand(source->arena, variables, list) : list);
}

const char *windows_system_folder(const Source *source, Strings variables) {
    const char *folder = windows_path(source, variables, "%SystemRoot%\\System32");
    return folder && source_is_folder(source, folder) ? folder : NULL;
}
