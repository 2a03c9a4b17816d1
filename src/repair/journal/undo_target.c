#include "repair/journal/undo_target.h"

#include "base/path.h"
#include "base/variables.h"
#include "repair/journal/journal.h"
#include "repair/journal/workspace.h"
#include "target/target.h"
#include "text/text.h"

static bool holds(const Source *source, const char *folder, const char *name) {
    return folder && source_exists(source, path_join(source->arena, folder, name));
}

static const char *environment_in(const Source *source, const char *project) {
    Strings names = str_words(source->arena, PROJECT_ENVIRONMENTS, " ");
    EACH (name, names) {
        const char *folder = path_join(source->arena, project, *name);
        if (holds(source, folder, "pyvenv.cfg") || holds(source, folder, "conda-meta") ||
            holds(source, folder, WORKSPACE_NAME))
            return folder;
    }
    return NULL;
}

// The folder that would be chosen if it had an interpreter.
static const char *likely_folder(const Session *session, const char *argument) {
    const Source *source = &session->source;
    if (!argument) {
        const char *active = variable_nonempty(session->variables, "VIRTUAL_ENV");
        active = active ? active : variable_nonempty(session->variables, "CONDA_PREFIX");
        return active ? active : environment_in(source, source->cwd);
    }
    const char *path = *argument ? source_tidy_path(source, argument) : "";
    if (*path && source_is_folder(source, path)) {
        const char *inner =
            holds(source, path, WORKSPACE_NAME) ? NULL : environment_in(source, path);
        return inner ? inner : path;
    }
    const char *folder = path_parent(source->arena, path);
    if (str_ends(path, ".exe") && !str_equal(path_name(folder), "Scripts"))
        return folder;
    return str_equal(path_name(folder), "bin") || str_equal(path_name(folder), "Scripts")
               ? path_parent(source->arena, folder)
               : NULL;
}

const char *undo_find_top(Session *session, const char *argument, const char **top) {
    const Source *source = &session->source;
    Target target = target_resolve(&session->store, session->variables, argument);
    const char *folder = likely_folder(session, argument);
    bool runs = holds(source, folder, "bin/python") || holds(source, folder, "bin/python3");
    bool given = !str_empty(argument) && source_is_folder(source, argument);
    if (holds(source, folder, WORKSPACE_NAME) ? !target.python || !runs || given
                                              : !target.python && given)
        *top = source_real_path(source, folder);
    else
        *top = target.python ? workspace_top_of(source, target.python) : NULL;
    if (*top)
        return NULL;
    return target.error ? target.error : SAY(source->arena, MSG_UNDO_NEEDS_FOLDER, target.path);
}

const char *undo_check_readable(const Source *source, const char *top) {
    const char *folder = path_join(source->arena, top, WORKSPACE_NAME);
    if (disk_kind(folder) == NODE_LINK)
        return SAY(source->arena, MSG_NOT_A_FOLDER, folder);
    const char *problem = source_list_problem(source, folder);
    return problem ? SAY(source->arena, MSG_CANNOT_READ, folder, problem) : NULL;
}
