#include "loader/load.h"

#include "base/path.h"

void load_add_name(Process *process, Object *object, const char *name) {
    strings_add(process->arena, &object->names, name);
    // The first object of a name keeps it.
    if (name && !process_find(process, name))
        map_put(process->arena, &process->by_name, name, object);
}

Object *load_add_object(Process *process, Load *load, const char *path, Binary *binary) {
    Arena *arena = process->arena;
    const Source *source = process->setup.store->source;
    Object *object = NEW(arena, Object);
    object->path = path;
    object->binary = binary;
    // A library's $ORIGIN is where it was found, even where that is a link.
    object->origin = path ? path_parent(arena, source_absolute(source, path)) : source->cwd;
    object->position = process->loaded.count;
    PUSH(arena, process->loaded, object);
    // Windows knows a DLL by its file's name alone.
    if (!process->windows) {
        if (binary && process->program)
            map_put(arena, &process->by_file, binary->file.host_path, object);
        load_add_name(process, object, path);
        load_add_name(process, object, binary ? binary->soname : NULL);
    }
    if (load)
        PUSH(arena, load->added, object);
    return object;
}

Problem *load_add_problem(Process *process, Load *load, const Request *request, ProblemKind kind) {
    PUSH(process->arena, load->problems,
         (Problem){.kind = kind,
                   .fatal = !request->preload,
                   .needer = request->requester,
                   .request = request});
    return &load->problems.items[load->problems.count - 1];
}

bool load_gave_up(const Load *load) {
    size_t count = load->problems.count;
    return count && load->problems.items[count - 1].kind == PROBLEM_TOO_MANY_FILES;
}

void load_conclude(Load *load) {
    load->succeeds = true;
    EACH (problem, load->problems)
        load->succeeds &= !problem->fatal;
}
