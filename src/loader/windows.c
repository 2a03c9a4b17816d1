// The settings of a Windows process, and its error numbers.
#include "loader/windows.h"

#include "base/path.h"

static const char *on_disk(const Process *process, const char *folder) {
    const Source *source = process->setup.store->source;
    return source_match_case(source,
                             path_normalize(process->arena, source_absolute(source, folder)));
}

bool process_add_dll_folder(Process *process, const char *folder) {
    folder = on_disk(process, folder);
    if (!source_is_folder(process->setup.store->source, folder))
        return false;
    PUSH(process->arena, process->windows->added_folders, folder);
    return true;
}

void process_set_dll_folder(Process *process, const char *folder) {
    process->windows->set_folder = str_empty(folder) ? folder : on_disk(process, folder);
}

void process_set_default_folders(Process *process, int flags) {
    process->windows->default_flags = flags & OPEN_SEARCH_FLAGS & ~OPEN_DLL_FOLDER;
}

void process_prepend_path(Process *process, const char *folder) {
    Strings path = strings_of(process->arena, on_disk(process, folder));
    EACH (entry, process->windows->path)
        PUSH(process->arena, path, *entry);
    process->windows->path = path;
}

void process_append_path(Process *process, const char *folder) {
    PUSH(process->arena, process->windows->path, on_disk(process, folder));
}

int windows_error(const Problem *problem) {
    switch (problem->kind) {
    case PROBLEM_NOT_FOUND:
        return WINDOWS_NO_MODULE;
    case PROBLEM_SYMBOL_MISSING:
        return WINDOWS_NO_PROCEDURE;
    case PROBLEM_UNUSABLE_FILE:
        return problem->refusal == REFUSAL_NOT_A_FILE ? WINDOWS_ACCESS_DENIED : WINDOWS_BAD_IMAGE;
    default:
        return 0;
    }
}

int windows_load_error(const Load *load) {
    EACH (problem, load->problems) {
        if (problem->fatal)
            return windows_error(problem);
    }
    return 0;
}
