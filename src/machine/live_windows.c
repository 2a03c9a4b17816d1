#include "machine/live.h"

#include "base/path.h"
#include "os/process_facts.h"
#include "text/text.h"

Strings live_own_libraries(Arena *arena) {
    return process_own_modules(arena);
}

LiveProcess live_process(const Source *source, int pid) {
    Arena *arena = source->arena;
    ProcessFacts facts = process_facts(arena, pid);
    if (!facts.executable)
        return (LiveProcess){SAY(arena, facts.exists ? MSG_PROCESS_UNREADABLE : MSG_NO_SUCH_PROCESS,
                                 str_number(arena, pid))};
    return (LiveProcess){.cwd = facts.cwd,
                         .executable = facts.executable,
                         .command = facts.words.count ? facts.words.items[0] : facts.executable,
                         .variables = facts.variables,
                         .mapped = facts.modules};
}

// A venv's python.exe only starts the base interpreter, so the packages must tell which it was.
const char *live_program(const Source *source, const LiveProcess *process) {
    Arena *arena = source->arena;
    if (!str_starts_as_system(path_name(process->executable), "python"))
        return process->executable;
    EACH (path, process->mapped) {
        const char *lower = str_lower(arena, *path), *rest = strstr(lower, "/lib/site-packages/");
        const char *top = rest ? str_slice(arena, *path, (size_t)(rest - lower)) : NULL;
        if (top && source_is_file(source, path_join(arena, top, "pyvenv.cfg")))
            return path_join(arena, top, "Scripts/python.exe");
    }
    return process->executable;
}
