#include "python/launcher.h"

#include "base/path.h"
#include "base/variables.h"

static bool has(const Source *source, const char *folder, const char *name) {
    return source_exists(source, path_join(source->arena, folder, name));
}

static bool holds_ongpu_as_tool(const Source *source, const char *programs) {
    if (!has(source, programs, "ongpu") && !has(source, programs, "ongpu.exe"))
        return false;
    const char *prefix = source_real_path(source, path_parent(source->arena, programs));
    return prefix &&
           (has(source, prefix, "uv-receipt.toml") || has(source, prefix, "pipx_metadata.json") ||
            str_starts(path_name(path_parent(source->arena, prefix)), "archive-v"));
}

const char *launcher_python(const Source *source, Strings variables) {
    const char *value = variable_nonempty(variables, LAUNCHER_VARIABLE);
    const char *python =
        value ? source_tidy_path(source, path_from_native(source->arena, value)) : NULL;
    return python && !holds_ongpu_as_tool(source, path_parent(source->arena, python)) ? python
                                                                                      : NULL;
}

const char *launcher_folder(const Source *source, const char *path) {
    Strings folders = path_list(source->arena, path);
    const char *first = folders.count ? source_tidy_path(source, folders.items[0]) : NULL;
    return first && holds_ongpu_as_tool(source, first) ? first : NULL;
}

static bool is_for_loader(const char *entry) {
    return str_starts(entry, "LD_") || str_starts(entry, "GLIBC_TUNABLES=");
}

Strings launcher_variables(Arena *arena, Strings at_start, Strings current) {
    Strings variables = {0};
    EACH (entry, at_start) {
        if (is_for_loader(*entry))
            PUSH(arena, variables, *entry);
    }
    EACH (entry, current) {
        if (!is_for_loader(*entry))
            PUSH(arena, variables, *entry);
    }
    return variables;
}
