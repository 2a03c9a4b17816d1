#include "machine/live.h"

#include "base/map.h"
#include "base/path.h"
#include "base/variables.h"
#include "machine/shims.h"
#include "text/text.h"

static const char DELETED[] = " (deleted)";

static Strings split_at_zeros(Arena *arena, const char *bytes, size_t size) {
    Strings pieces = {0};
    for (size_t at = 0; bytes && at < size; at += strlen(bytes + at) + 1)
        PUSH(arena, pieces, bytes + at);
    return pieces;
}

Strings live_mapped_libraries(Arena *arena, const char *maps) {
    Strings lines = str_words(arena, maps, "\n"), paths = {0};
    Map seen = {0};
    EACH (line, lines) {
        const char *path = strchr(*line, '/');
        if (path && str_contains(path_name(path), ".so") && map_add(arena, &seen, path))
            PUSH(arena, paths, path);
    }
    return paths;
}

Strings live_own_libraries(Arena *arena) {
    return live_mapped_libraries(arena,
                                 source_read_text(&(Source){arena, .cwd = "/"}, "/proc/self/maps"));
}

LiveProcess live_process(const Source *source, int pid) {
    Arena *arena = source->arena;
    const char *folder = str_format(arena, "/proc/%d", pid), *number = str_number(arena, pid);
    if (!source_is_folder(source, folder))
        return (LiveProcess){SAY(arena, MSG_NO_SUCH_PROCESS, number)};
    LiveProcess process = {.executable = source_link_text(source, path_join(arena, folder, "exe")),
                           .cwd = source_link_text(source, path_join(arena, folder, "cwd"))};
    size_t size = 0;
    const char *environment = source_read(source, path_join(arena, folder, "environ"), &size);
    if (!environment || !process.executable || !process.cwd)
        return (LiveProcess){SAY(arena, MSG_PROCESS_UNREADABLE, number)};
    // An upgrade has replaced the file; the new one is what a restart would run.
    if (str_ends(process.executable, DELETED))
        process.executable =
            str_slice(arena, process.executable, strlen(process.executable) - strlen(DELETED));
    process.variables = split_at_zeros(arena, environment, size);
    process.command = source_read(source, path_join(arena, folder, "cmdline"), &size);
    process.mapped =
        live_mapped_libraries(arena, source_read_text(source, path_join(arena, folder, "maps")));
    const char *root = path_join(arena, folder, "root");
    if (!str_equal(source_link_text(source, path_join(arena, folder, "ns/mnt")),
                   source_link_text(source, "/proc/self/ns/mnt")))
        process.root = root;
    return process;
}

const char *live_program(const Source *source, const LiveProcess *process) {
    Arena *arena = source->arena;
    Strings candidates = {0};
    const char *command = process->command;
    if (!str_empty(command))
        strings_add(
            arena, &candidates,
            strchr(command, '/')
                ? source_tidy_path(source, command)
                : command_on_path(source, variable(process->variables, "PATH"), command, NULL));
    // A process may have renamed itself, or changed its folder since it started.
    const char *started_in = variable_nonempty(process->variables, "PWD");
    if (started_in && str_contains(command, "/"))
        strings_add(arena, &candidates,
                    source_tidy_path(source, path_join(arena, started_in, command)));
    const char *active = variable_nonempty(process->variables, "VIRTUAL_ENV");
    if (active)
        PUSH(arena, candidates, path_join(arena, active, "bin/python"));
    EACH (path, process->mapped) {
        const char *library = strstr(*path, "/lib/python");
        if (library && str_contains(library, "/site-packages/"))
            strings_add(
                arena, &candidates,
                path_join(arena, str_slice(arena, *path, (size_t)(library - *path)), "bin/python"));
    }
    EACH (candidate, candidates) {
        if (source_same_file(source, *candidate, process->executable))
            return *candidate;
    }
    return process->executable;
}
