// Poetry, as a project's tool. pip or uv supplies what goes beside its packages.
#include "base/path.h"
#include "base/quote.h"
#include "machine/places.h"
#include "managers/wheels.h"
#include "text/text.h"

static const char LOCK[] = "poetry.lock";

static void describe(const Source *source, Strings variables, Python *python) {
    Arena *arena = source->arena;
    if (python->kind != PYTHON_VENV && python->kind != PYTHON_UV)
        return;
    const char *parent = path_parent(arena, python->prefix), *name = path_name(python->prefix);
    const char *store =
        places_folder(source, variables, "POETRY_VIRTUALENVS_PATH", python->windows);
    if (str_equal(name, ".venv") && source_exists(source, path_join(arena, parent, LOCK)) &&
        source_exists(source, path_join(arena, parent, "pyproject.toml"))) {
        python->manifest = POETRY.name;
        python->project = parent;
    } else if (str_ends(parent, "/pypoetry/virtualenvs") ||
               str_ends(parent, "/pypoetry/Cache/virtualenvs") ||
               (store && source_same_file(source, store, parent))) {
        python->manifest = POETRY.name; // such a folder does not say which project it is for
    }
}

static bool is_name_character(char c) {
    return c && strchr("abcdefghijklmnopqrstuvwxyz0123456789-", c);
}

// As a requirement in quotes, or as a key of Poetry's own tables.
static bool is_listed(const Source *source, const char *project, const char *name) {
    Arena *arena = source->arena;
    const char *text = source_read_text(source, path_join(arena, project, "pyproject.toml"));
    text = text ? package_normal_name(arena, text) : "";
    for (const char *hit = text; (hit = strstr(hit, name)); hit++) {
        if (hit > text && strchr("\"'\n", hit[-1]) && !is_name_character(hit[strlen(name)]))
            return true;
    }
    return false;
}

// Poetry has no overrides, but a project's own folder outranks the index, also for an indirect
// dependency. The old packages go first, with the files that they share with the new ones.
static Instructions edit_project(const Source *source, const Python *python, PackageChange change) {
    Arena *arena = source->arena;
    const char *where =
        python->project ? str_format(arena, " --directory %s", quote_shell(arena, python->project))
                        : "";
    Instructions steps = {0};
    Strings direct = {0}, added = {0};
    EACH (name, change.remove) {
        const Package *package = package_named(python->packages, *name);
        bool indirect = package_is_required(source, python->packages, *name);
        if (python->project ? is_listed(source, python->project, *name) : !indirect)
            PUSH(arena, direct, *name);
        if (!indirect || !package || specs_name(arena, change.specs, *name))
            continue;
        const char *folder = str_format(arena, "./no-%s", *name);
        PUSH(arena, steps,
             (Instruction){SAY(arena, MSG_POETRY_STAND_IN, *name, folder + 2, package->version)});
        PUSH(arena, added, folder);
    }
    if (direct.count)
        PUSH(arena, steps,
             (Instruction){NULL, str_format(arena, "poetry remove --lock %s%s",
                                            quote_words(arena, direct), where)});
    if (change.remove.count)
        PUSH(arena, steps,
             (Instruction){NULL, manager_to_print(python, false)
                                     ->command(arena, python, VERB_UNINSTALL, change.remove)});
    words_extend(arena, &added, change.specs);
    PUSH(arena, steps,
         (Instruction){NULL, added.count ? str_format(arena, "poetry add %s%s",
                                                      quote_words(arena, added), where)
                                         : str_format(arena, "poetry install%s", where)});
    return steps;
}

const PackageManager POETRY = {
    .name = "poetry", .describe = describe, .edit_project = edit_project};
