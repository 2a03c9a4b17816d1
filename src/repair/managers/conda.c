// conda, mamba and micromamba. Their packages hold the prefix's path, so only they can link them:
// the stage is a preview, and the change itself is theirs to make, offline, under the journal.
#include "base/path.h"
#include "base/variables.h"
#include "catalog/releases.h"
#include "machine/shims.h"
#include "repair/managers/managers.h"

#include <jansson.h>

static const char *find_tool(const Draft *draft) {
    Arena *arena = draft->arena;
    Strings variables = system_variables(arena);
    const char *names = str_format(arena, "%s micromamba mamba conda", draft->python->conda_tool);
    Strings each = str_words(arena, names, " ");
    EACH (name, each) {
        // An activated shell has these as functions, and names the programs in variables.
        const char *named =
            variable_nonempty(variables, str_equal(*name, "conda") ? "CONDA_EXE" : "MAMBA_EXE");
        const char *tool = command_on_path(&draft->disk, variable(variables, "PATH"), *name, NULL);
        if (tool || (named && source_is_file(&draft->disk, named)))
            return tool ? tool : named;
    }
    return NULL;
}

static Subprocess conda_command(const Draft *draft, const char *verb, const char *prefix,
                                const char *options, Strings specs) {
    Arena *arena = draft->arena;
    Subprocess request = {strings_of(arena, find_tool(draft))};
    words_add(arena, &request.words,
              str_format(arena, "%s --yes --channel conda-forge %s --prefix", verb, options));
    PUSH(arena, request.words, prefix);
    if (draft->request->offline && !str_contains(options, "--offline"))
        PUSH(arena, request.words, "--offline");
    EACH (spec, specs)
        PUSH(arena, request.words, *spec);
    request.variables = str_words(
        arena,
        "CONDA_REGISTER_ENVS=false MAMBA_REGISTER_ENVS=false CONDA_AUTO_UPDATE_CONDA=false "
        "PYTHONDONTWRITEBYTECODE=1",
        " ");
    // The solver offers GPU builds only where it sees a driver.
    const Host *host = draft->before.host;
    if ((host->assumed || !host->driver) &&
        !variable(system_variables(arena), "CONDA_OVERRIDE_CUDA"))
        PUSH(arena, request.variables,
             str_format(
                 arena, "CONDA_OVERRIDE_CUDA=%s",
                 version_text(arena, host->cuda.count ? host->cuda : newest_cuda_of(NEWEST_CUDA))));
    return request;
}

static const char *text_at(Arena *arena, const json_t *object, const char *key) {
    return str_copy(arena, json_string_value(json_object_get(object, key)));
}

static void read_actions(Arena *arena, const json_t *actions, Resolution *resolution) {
    const json_t *linked = json_object_get(actions, "LINK"),
                 *fetched = json_object_get(actions, "FETCH");
    const json_t *unlinked = json_object_get(actions, "UNLINK");
    for (size_t i = 0; i < json_array_size(linked); i++) {
        const json_t *entry = json_array_get(linked, i);
        const char *name = text_at(arena, entry, "name"),
                   *version = text_at(arena, entry, "version");
        const char *build = text_at(arena, entry, "build_string");
        if (!name || !version || !build)
            continue;
        // conda's entry does not say which kind of noarch it is; the build's name does.
        resolution->has_noarch_python |=
            str_equal(text_at(arena, entry, "noarch"), "python") ||
            (str_equal(text_at(arena, entry, "platform"), "noarch") && str_contains(build, "py"));
        Pinned package = {name, str_format(arena, "%s=%s=%s", name, version, build)};
        for (size_t j = 0; j < json_array_size(fetched); j++) {
            const json_t *download = json_array_get(fetched, j);
            if (str_equal(text_at(arena, download, "name"), name))
                package.size = (uint64_t)json_integer_value(json_object_get(download, "size"));
        }
        PUSH(arena, resolution->added, package);
    }
    for (size_t i = 0; i < json_array_size(unlinked); i++)
        strings_add(arena, &resolution->dropped,
                    text_at(arena, json_array_get(unlinked, i), "name"));
}

// With --json, conda gives its reason in one field, and mamba in its log.
static const char *reason_in(Arena *arena, const json_t *answer) {
    const char *reason = text_at(arena, answer, "message");
    const json_t *log = json_object_get(answer, "log_history");
    for (size_t i = 0; !reason && i < json_array_size(log); i++) {
        const char *level = text_at(arena, json_array_get(log, i), "level");
        if (str_equal(level, "error") || str_equal(level, "critical"))
            reason = text_at(arena, json_array_get(log, i), "message");
    }
    return reason ? strings_join(arena, str_words(arena, reason, " \r\n"), " ") : NULL;
}

static Resolution solve(const Draft *draft, PackageChange change, const char *options) {
    Arena *arena = draft->arena;
    Resolution resolution = {.change = change};
    Subprocess request =
        conda_command(draft, "install", draft->python->prefix,
                      str_format(arena, "--dry-run --json %s", options), change.specs);
    SubprocessResult result = subprocess_run(arena, request);
    // conda may print a notice first.
    const char *start =
        str_starts(result.output, "{") ? result.output : strstr(result.output, "\n{");
    json_t *answer = json_loads(start ? start : "", JSON_DISABLE_EOF_CHECK, NULL);
    read_actions(arena, json_object_get(answer, "actions"), &resolution);
    const char *reason = reason_in(arena, answer);
    result.errors = reason ? reason : result.errors;
    if (result.status || !answer)
        resolution.error = manager_failure(arena, request.words.items[0], result);
    json_decref(answer);
    return resolution;
}

// A package counts as installed even where its files are gone. cudnn keeps them in libcudnn.
static Strings damaged_packages(const Draft *draft, Strings specs) {
    Arena *arena = draft->arena;
    Strings damaged = {0};
    EACH (package, draft->python->conda_packages) {
        EACH (spec, specs) {
            const char *name = str_until(arena, *spec, "<>=");
            const char *own = (*package)->name;
            if (str_equal(own, name) || str_equal(own, str_format(arena, "lib%s", name)) ||
                str_starts(own, str_format(arena, "%s_linux", name)))
                strings_add(arena, &damaged, str_format(arena, "%s==%s", own, (*package)->version));
        }
    }
    return damaged;
}

Resolution conda_resolve(const Draft *draft, PackageChange change) {
    if (!find_tool(draft))
        return (Resolution){SAY(draft->arena, MSG_NO_CONDA, draft->python->conda_tool)};
    Resolution resolution = solve(draft, change, "");
    if (resolution.error || resolution.added.count || !change.alone)
        return resolution;
    change.specs = damaged_packages(draft, change.specs);
    return change.specs.count ? solve(draft, change, "--force-reinstall") : resolution;
}

// Adds a package's files, as they lie in the environment, to those that the manager will touch.
static void touch_package(Draft *draft, const Package *package, bool removed) {
    Arena *arena = draft->arena;
    PackageFiles files = package_files(&draft->disk, package, "");
    PUSH(arena, files, (PackageFile){package->metadata});
    EACH (file, files) {
        const char *relative = file->path + strlen(package->folder) + 1;
        const char *path = draft_real_path(draft, path_join(arena, draft->top, relative));
        PUSH(arena, draft->change.touched, path);
        if (removed)
            map_add(arena, &draft->overlay.removed, path);
        // Python finds a package by its folder, which goes with its last file.
        if (removed && str_ends(path, ".dist-info/METADATA"))
            map_add(arena, &draft->overlay.removed, path_parent(arena, path));
    }
}

// The manager puts its own file in the place of such a link, which must then stay.
static void spare_touched_files(Change *change) {
    size_t kept = 0;
    EACH (path, change->removals) {
        if (!strings_contain(change->touched, *path))
            change->removals.items[kept++] = *path;
    }
    change->removals.count = kept;
}

// A noarch package is laid out for the Python beside it, so the preview needs the environment's.
static Strings preview_specs(const Draft *draft, const Resolution *resolution) {
    Arena *arena = draft->arena;
    Strings specs = resolution_specs(arena, resolution);
    const Package *python = package_named(draft->python->conda_packages, "python");
    if (!resolution->has_noarch_python || !python || strings_contain(resolution->dropped, "python"))
        return specs;
    const char *build = strrchr(python->metadata, '-') + 1;
    PUSH(arena, specs,
         str_format(arena, "python=%s=%s", python->version, str_until(arena, build, ".")));
    return specs;
}

static bool is_added(const Resolution *resolution, const char *name) {
    EACH (package, resolution->added) {
        if (str_equal(package->name, name))
            return true;
    }
    return false;
}

// The journal covers the planned packages alone, and the final command solves once more.
static const char *rehearse(const Draft *draft, const Resolution *planned, const char *options) {
    Arena *arena = draft->arena;
    Strings specs = resolution_specs(arena, planned), others = {0};
    Resolution final = solve(draft, (PackageChange){true, .specs = specs}, options);
    EACH (package, final.added)
        strings_add(arena, &others, strings_contain(specs, package->spec) ? NULL : package->name);
    EACH (name, final.dropped)
        strings_add(arena, &others,
                    strings_contain(planned->dropped, *name) || is_added(planned, *name) ? NULL
                                                                                         : *name);
    return others.count ? SAY(arena, MSG_CONDA_STRAYS, text_short_list(arena, others))
                        : final.error;
}

const char *conda_stage(Draft *draft, const Resolution *resolution) {
    Arena *arena = draft->arena;
    if (draft->change.command.words.count)
        return text_of(MSG_CONDA_TWICE);
    const char *preview = draft_scratch_path(draft);
    Strings specs = resolution_specs(arena, resolution);
    Subprocess create =
        conda_command(draft, "create", preview, "--no-deps", preview_specs(draft, resolution));
    create.show_progress = draft->request->dialogue->interactive;
    SubprocessResult result = subprocess_run(arena, create);
    if (result.status)
        return manager_failure(arena, create.words.items[0], result);
    Packages added = packages_of_conda(&draft->disk, preview);
    EACH (package, added) {
        if (is_added(resolution, (*package)->name))
            touch_package(draft, *package, false);
    }
    bool reinstalls = false;
    EACH (package, draft->python->conda_packages) {
        const Package *again = package_named(added, (*package)->name);
        reinstalls |= again && is_added(resolution, again->name) &&
                      str_equal(path_name(again->metadata), path_name((*package)->metadata));
        if (strings_contain(resolution->dropped, (*package)->name))
            touch_package(draft, *package, true);
    }
    PUSH(arena, draft->change.touched, path_join(arena, draft->top, "conda-meta/history"));
    spare_touched_files(&draft->change);
    PUSH(arena, draft->overlay.layers, preview);
    const char *options = reinstalls ? "--offline --force-reinstall" : "--offline";
    draft->change.command = conda_command(draft, "install", draft->python->prefix, options, specs);
    return rehearse(draft, resolution, options);
}
