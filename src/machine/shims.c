#include "machine/shims.h"

#include "base/path.h"
#include "base/variables.h"
#include "base/version.h"
#include "text/text.h"

const char *command_on_path(const Source *source, const char *path, const char *name,
                            const char *skipped) {
    Strings folders = path_list(source->arena, path);
    bool adds_ending = source_has_drives(source) && !str_ends(name, ".exe");
    Strings endings = adds_ending ? str_words(source->arena, ".exe .bat .cmd", " ")
                                  : strings_of(source->arena, "");
    EACH (folder, folders) {
        EACH (ending, endings) {
            const char *file = str_format(source->arena, "%s%s", name, *ending);
            const char *program = source_tidy_path(source, path_join(source->arena, *folder, file));
            FileInfo info = source_info(source, program);
            // Windows has an empty python.exe on PATH, which only opens its Store.
            bool runs = source_has_drives(source) ? info.size > 0 : info.executable;
            if (info.kind == FILE_REGULAR && runs && !path_within(program, skipped))
                return program;
        }
    }
    return NULL;
}

static Strings versions_in_file(const Source *source, const char *path) {
    Strings lines = str_words(source->arena, source_read_text(source, path), "\r\n"),
            versions = {0};
    EACH (line, lines) {
        const char *word = str_until(source->arena, str_trim(source->arena, *line), " \t#");
        if (*word)
            PUSH(source->arena, versions, word);
    }
    return versions;
}

static Strings chosen_versions(const Source *source, Strings variables, const char *root) {
    Strings versions = str_words(source->arena, variable(variables, "PYENV_VERSION"), ":");
    for (const char *folder = source->cwd; !versions.count;
         folder = path_parent(source->arena, folder)) {
        versions = versions_in_file(source, path_join(source->arena, folder, ".python-version"));
        if (path_is_root(folder))
            break;
    }
    if (!versions.count)
        versions = versions_in_file(source, path_join(source->arena, root, "version"));
    if (!versions.count)
        PUSH(source->arena, versions, "system");
    return versions;
}

// "3.11" stands for the newest installed 3.11.N.
static const char *installed_folder(const Source *source, const char *root, const char *version) {
    const char *folder = path_join(source->arena, root, "versions");
    const char *exact = path_join(source->arena, folder, version), *newest = NULL;
    if (source_is_folder(source, exact))
        return exact;
    Strings names = source_list_unsorted(source, folder, str_format(source->arena, "%s.", version));
    EACH (name, names) {
        if (!(*name)[strspn(*name, "0123456789.")] &&
            version_compare(version_parse(*name), version_parse(newest)) > 0)
            newest = *name;
    }
    return newest ? path_join(source->arena, folder, newest) : NULL;
}

const char *shim_resolve(const Source *source, Strings variables, const char *program,
                         const char **error) {
    Arena *arena = source->arena;
    const char *shims = path_parent(arena, program), *name = path_name(program);
    if (!str_equal(path_name(shims), "shims"))
        return program;
    const char *script = source_read_text(source, program);
    if (!str_contains(script, "pyenv")) {
        *error = SAY(arena, MSG_UNKNOWN_SHIM, program);
        return NULL;
    }
    const char *root = path_parent(arena, shims);
    Strings versions = chosen_versions(source, variables, root);
    EACH (version, versions) {
        const char *folder = installed_folder(source, root, *version);
        const char *below =
            source_has_drives(source) ? "python.exe" : path_join(arena, "bin", name);
        const char *real = folder ? path_join(arena, folder, below) : NULL;
        if (str_equal(*version, "system"))
            real = command_on_path(source, variable(variables, "PATH"), name, shims);
        if (real && source_is_file(source, real))
            return real;
    }
    *error = SAY(arena, MSG_SHIM_LEADS_NOWHERE, program, text_list(arena, versions), name);
    return NULL;
}
