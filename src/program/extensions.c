#include "program/extensions.h"

#include "components/files.h"
#include "loader/search.h"

bool extension_may_fail(Survey *survey, Process *process, const char *path) {
    CompiledFile *module = map_get(&file_index(survey)->by_path, path);
    CompiledFiles files = {0};
    Map seen = {0};
    if (module)
        PUSH(survey->arena, files, module);
    for (size_t i = 0; i < files.count; i++) {
        const CompiledFile *file = file_inspect(survey, files.items[i]);
        if (file->state == FILE_DAMAGED || file->state == FILE_GONE)
            return true;
        for (size_t at = 0; !survey->windows && at < file->needed.count; at++) {
            const char *name = file->needed.items[at];
            if (!map_add(survey->arena, &seen, name) || process_find(process, name))
                continue;
            CompiledFile *linked = file_named(survey, module->holding, name);
            if (linked)
                PUSH(survey->arena, files, linked);
            else if (search_first(process, process->program, name).state != PLACE_FOUND)
                return true;
        }
    }
    return false;
}
