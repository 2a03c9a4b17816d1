// pixi, as a project's tool. Its next run removes any conda package that the project does not list.
#include "base/path.h"
#include "base/quote.h"
#include "machine/places.h"
#include "managers/wheels.h"
#include "text/text.h"

#include <jansson.h>

// An environment that is kept outside its project names the manifest in a file of its own.
static void describe(const Source *source, Strings variables, Python *python) {
    Arena *arena = source->arena;
    if (python->kind != PYTHON_CONDA)
        return;
    const char *parent = path_parent(arena, python->prefix);
    if (str_ends(parent, "/.pixi/envs")) {
        python->manifest = PIXI.name;
        python->project = path_parent(arena, path_parent(arena, parent));
        return;
    }
    const char *text =
        source_read_text(source, path_join(arena, python->prefix, "conda-meta/pixi"));
    json_t *about = text ? json_loads(text, 0, NULL) : NULL;
    const char *path = str_copy(arena, json_string_value(json_object_get(about, "manifest_path")));
    json_decref(about);
    path = places_path(source, variables, path, python->windows);
    if (path && source_exists(source, path)) {
        python->manifest = PIXI.name;
        python->project = path_parent(arena, path);
    }
}

static const char *pixi(Arena *arena, const Python *python, const char *verb, Strings arguments) {
    return str_format(arena, "pixi %s --manifest-path %s %s", verb,
                      quote_shell(arena, python->project), quote_words(arena, arguments));
}

static const char *command(Arena *arena, const Python *python, ManagerVerb verb,
                           Strings arguments) {
    if (verb == VERB_INSTALL || verb == VERB_UNINSTALL)
        return pixi(arena, python, verb == VERB_INSTALL ? "add" : "remove", arguments);
    Strings words = strings_of(arena, "--environment");
    PUSH(arena, words, path_name(python->prefix));
    EACH (spec, arguments)
        PUSH(arena, words, str_until(arena, *spec, "<>="));
    return pixi(arena, python, "reinstall", words);
}

static bool is_installed(Arena *arena, const Python *python, const char *spec) {
    const Package *package = package_named(python->conda_packages, str_until(arena, spec, "="));
    return package && str_equal(str_after(spec, "=="), package->version);
}

static Instructions edit_conda(const Source *source, const Python *python, PackageChange change) {
    Arena *arena = source->arena;
    Instructions steps = {0};
    Strings added = {0}, again = {0};
    EACH (spec, change.specs) {
        Strings *list = change.alone && is_installed(arena, python, *spec) ? &again : &added;
        PUSH(arena, *list, *spec);
        // Its solver offers GPU builds only to a project that asks for a driver.
        const char *cuda = str_after(*spec, "cuda-version=");
        if (cuda && !change.alone)
            PUSH(arena, steps,
                 (Instruction){NULL,
                               pixi(arena, python, "workspace system-requirements add",
                                    str_words(arena, str_format(arena, "cuda %s", cuda), " "))});
    }
    if (added.count)
        PUSH(arena, steps, (Instruction){NULL, command(arena, python, VERB_INSTALL, added)});
    if (again.count)
        PUSH(arena, steps, (Instruction){NULL, command(arena, python, VERB_REINSTALL, again)});
    return steps;
}

static Instructions edit_project(const Source *source, const Python *python, PackageChange change) {
    Arena *arena = source->arena;
    if (change.conda)
        return edit_conda(source, python, change);
    Instructions steps = {0};
    Strings direct = {0}, overrides = {0};
    EACH (name, change.remove) {
        if (!package_is_required(source, python->packages, *name))
            PUSH(arena, direct, *name);
        else if (!specs_name(arena, change.specs, *name))
            PUSH(arena, overrides,
                 str_format(arena,
                            "%s = { version = \"*\", env-markers = \"sys_platform == 'never'\" }",
                            *name));
    }
    EACH (line, overrides)
        PUSH(arena, steps, (Instruction){SAY(arena, MSG_PIXI_OVERRIDE, *line)});
    if (direct.count)
        PUSH(arena, steps, (Instruction){NULL, pixi(arena, python, "remove --pypi", direct)});
    if (change.specs.count)
        PUSH(arena, steps, (Instruction){NULL, pixi(arena, python, "add --pypi", change.specs)});
    return steps;
}

const PackageManager PIXI = {
    .name = "pixi",
    .describe = describe,
    .command = command,
    .edit_project = edit_project,
};
