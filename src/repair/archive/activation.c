#include "repair/archive/activation.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/shell.h"
#include "finding/commands.h"

#include <ctype.h>

static const char *const MARK = ON_WINDOWS ? "@rem ongpu" : "# ongpu: ";
static const char *const SCRIPT = ON_WINDOWS ? "env.cmd" : "env.sh";

bool activation_can_name(const char *folder) {
    static const char *const LOADER_TOKENS[] = {"$ORIGIN", "$LIB", "$PLATFORM", "${"};
    for (size_t i = 0; i < COUNT_OF(LOADER_TOKENS); i++) {
        if (str_contains(folder, LOADER_TOKENS[i]))
            return false;
    }
    return !strpbrk(folder + path_root_length(folder), ":;\n");
}

// Plain single quotes, which every POSIX shell reads, whatever the bytes between them.
static const char *quoted(Arena *arena, const char *text) {
    return str_format(arena, "'%s'", str_replace(arena, text, "'", "'\\''"));
}

// Adds the folder once, and no empty entry, which would mean the current folder.
static const char *prepend(Arena *arena, const char *name, const char *folder) {
    const char *word = quoted(arena, folder);
    return str_format(
        arena, "case \":${%s-}:\" in *:%s:*) ;; *) %s=%s\"${%s:+:$%s}\" ;; esac\nexport %s\n", name,
        word, name, word, name, name, name);
}

static const char *posix_script(const Staging *staging, Folders folders, const char *cupy) {
    Arena *arena = staging->source->arena;
    const struct {
        const char *name, *folder;
    } lists[] = {{"LD_LIBRARY_PATH", folders.lib},
                 {"LIBRARY_PATH", folders.lib},
                 {"CPATH", folders.include},
                 {"PATH", folders.bin}};
    Buffer text = {0};
    // In English, or the same install in another language would count as a change.
    buffer_add(
        arena, &text,
        str_format(arena, "%s%s\n", MARK, text_in_language(LANGUAGE_ENGLISH, MSG_SCRIPT_COMMENT)));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (staging_has_folder(staging, lists[i].folder))
            buffer_add(arena, &text, prepend(arena, lists[i].name, lists[i].folder));
    }
    if (staging_has_folder(staging, cupy))
        buffer_add(arena, &text,
                   str_format(arena, "export CUPY_CUDA_LIB_PATH=%s\n", quoted(arena, cupy)));
    return buffer_finish(arena, &text);
}

const char *activation_stage(Staging *staging, Folders folders, const char *cupy) {
    Arena *arena = staging->source->arena;
    const char *path = path_join(arena, staging->top, SCRIPT);
    if (source_exists(staging->source, path) &&
        !str_starts(source_read_text(staging->source, path), MARK))
        path = path_join(arena, staging->top,
                         str_format(arena, "ongpu-%s", SCRIPT)); // the other is the user's own
    // cmd reads a script in the console's code page, so this one names no folder but its own.
    staging_text(staging, path,
                 ON_WINDOWS ? str_format(arena, "%s\r\n@set \"PATH=%%~dp0bin;%%PATH%%\"\r\n", MARK)
                            : posix_script(staging, folders, cupy));
    return path;
}

void activation_advise(Arena *arena, const char *script, const char *libraries,
                       const Python *python, Findings *findings) {
    Finding *note = finding_note(arena, findings, CODE_LIBRARY_NOT_ON_PATH,
                                 SAY(arena, MSG_ACTIVATE, libraries));
    if (ON_WINDOWS) {
        finding_fix(arena, note, text_of(MSG_ACTIVATE_SHELL),
                    command_prepend_path(arena, strings_of(arena, libraries)));
        finding_fix(arena, note, text_of(MSG_ACTIVATE_PYTHON),
                    str_format(arena, "%s --prefix %s",
                               python ? command_ongpu_fix(arena, python)
                                      : str_format(arena, "%s fix", shell_self()),
                               quote_shell(arena, path_parent(arena, libraries))));
        return;
    }
    finding_fix(arena, note, text_of(MSG_ACTIVATE_SHELL),
                str_format(arena, ". %s", quote_shell(arena, script)));
    // ldconfig reads these two as the start of a comment and of a library type.
    if (strpbrk(libraries, "#="))
        return;
    char *name = str_copy(arena, path_parent(arena, libraries));
    for (char *c = name; *c; c++)
        *c = isalnum((unsigned char)*c) || *c == '.' ? *c : '-';
    finding_fix(arena, note, text_of(MSG_ACTIVATE_SYSTEM),
                str_format(arena,
                           "printf '%%s\\n' %s | sudo tee /etc/ld.so.conf.d/ongpu%.200s.conf",
                           quote_shell(arena, libraries), name));
    finding_fix(arena, note, NULL, "sudo ldconfig");
}
