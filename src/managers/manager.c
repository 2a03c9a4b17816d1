#include "managers/manager.h"

#include "base/path.h"
#include "base/variables.h"
#include "machine/shims.h"
#include "managers/wheels.h"
#include "text/text.h"

// Where two claim a project, the later one has it.
static const PackageManager *const MANAGERS[] = {&PIP, &CONDA, &POETRY, &UV, &PIXI};

void managers_describe(const Source *source, Strings variables, Python *python) {
    for (size_t i = 0; i < COUNT_OF(MANAGERS); i++)
        MANAGERS[i]->describe(source, variables, python);
}

static const PackageManager *project_tool(const Python *python) {
    for (size_t i = 0; i < COUNT_OF(MANAGERS); i++) {
        if (str_equal(MANAGERS[i]->name, python->manifest))
            return MANAGERS[i];
    }
    return NULL;
}

const PackageManager *manager_to_print(const Python *python, bool conda) {
    if (conda)
        return project_tool(python) == &PIXI ? &PIXI : &CONDA;
    return python->kind == PYTHON_UV || project_tool(python) == &PIXI ? &UV : &PIP;
}

const PackageManager *manager_to_run(const ManagerJob *job, const PackageChange *change) {
    if (change->conda)
        return &CONDA;
    bool suits = job->python->kind == PYTHON_UV || pip_wants_stand_in(job);
    return suits && manager_program(job, UV.name) ? &UV : &PIP;
}

bool manager_sync_reverts(const Python *python, const PackageChange *change) {
    return python->manifest && !change->folder &&
           (!change->alone || change->conda || change->remove.count);
}

Instructions manager_edit_project(const Source *source, const Python *python,
                                  PackageChange change) {
    const PackageManager *tool = project_tool(python);
    return tool ? tool->edit_project(source, python, change) : (Instructions){0};
}

Strings resolution_specs(Arena *arena, const Resolution *resolution) {
    Strings specs = {0};
    EACH (package, resolution->added)
        PUSH(arena, specs, package->spec);
    return specs;
}

bool resolution_adds(const Resolution *resolution, const char *name) {
    EACH (package, resolution->added) {
        if (str_equal(package->name, name))
            return true;
    }
    return false;
}

const char *manager_failure(Arena *arena, const char *program, SubprocessResult result) {
    enum { LAST_LINES = 3 };
    Strings lines = str_words(arena, *result.errors ? result.errors : result.output, "\r\n"),
            last = {0};
    for (size_t i = lines.count > LAST_LINES ? lines.count - LAST_LINES : 0; i < lines.count; i++)
        PUSH(arena, last, str_trim(arena, lines.items[i]));
    return SAY(arena, last.count ? MSG_MANAGER_FAILED_SAYING : MSG_MANAGER_FAILED,
               path_name(program), str_number(arena, result.status),
               strings_join(arena, last, " "));
}

const char *manager_program(const ManagerJob *job, const char *name) {
    return command_on_path(job->disk, variable(job->variables, "PATH"), name, NULL);
}

const char *folder_holding(const Source *source, const char *folder, const char *name) {
    for (; folder && path_is_absolute(folder); folder = path_parent(source->arena, folder)) {
        if (source_exists(source, path_join(source->arena, folder, name)))
            return folder;
        if (path_is_root(folder))
            break;
    }
    return NULL;
}

void words_add(Arena *arena, Strings *words, const char *more) {
    words_extend(arena, words, str_words(arena, more, " "));
}

void words_extend(Arena *arena, Strings *words, Strings more) {
    EACH (word, more)
        PUSH(arena, *words, *word);
}
