// Which releases pip or uv would install, and how large they are.
#include "base/path.h"
#include "base/variables.h"
#include "machine/shims.h"
#include "os/disk.h"
#include "repair/managers/dependents.h"
#include "repair/managers/pip.h"

#include <jansson.h>
#include <stdlib.h>

static const char *const NO_FILE = ON_WINDOWS ? "nul" : "/dev/null";

// Before 22.2, pip cannot say what it would install.
static bool has_old_pip(const Python *python) {
    return version_below(python_package_version(python, "pip"), "22.2");
}

// --no-index leaves pip free to follow these.
static const char *local_find_links(Arena *arena) {
    const char *value = variable_nonempty(system_variables(arena), "PIP_FIND_LINKS");
    Strings places = str_words(arena, value, " \t\n"), local = {0};
    EACH (place, places) {
        if (!str_contains(*place, "://") || str_starts(*place, "file:"))
            PUSH(arena, local, *place);
    }
    // With an empty value, those of pip.conf would count.
    return local.count ? strings_join(arena, local, " ") : NO_FILE;
}

PipCommand pip_command(const Draft *draft, const char *verb) {
    Arena *arena = draft->arena;
    const Python *python = draft->python;
    const char *path = variable(system_variables(arena), "PATH");
    const char *uv = command_on_path(&draft->disk, path, "uv", NULL);
    const char *other_pip = command_on_path(&draft->disk, path, "pip3", NULL);
    bool has_pip = python_find_package(&draft->disk, python, "pip");
    bool uv_stands_in = has_old_pip(python) && version_at_least(python->version, "3.8");
    PipCommand command = {"pip", uv && (python->kind == PYTHON_UV || !has_pip || uv_stands_in)};
    Strings *words = &command.process.words;
    if (command.uv) {
        command.name = "uv";
        PUSH(arena, *words, uv);
        words_add(arena, words, str_format(arena, "pip %s --color never --python", verb));
        PUSH(arena, *words, python->interpreter);
    } else if (has_pip) {
        PUSH(arena, *words, python->interpreter);
        words_add(arena, words, str_format(arena, "-B -m pip %s", verb));
    } else if (other_pip) {
        PUSH(arena, *words, other_pip);
        PUSH(arena, *words, "--python");
        PUSH(arena, *words, python->interpreter);
        PUSH(arena, *words, verb);
    } else {
        return (PipCommand){0};
    }
    if (draft->request->offline)
        PUSH(arena, *words, command.uv ? "--offline" : "--no-index");
    // The manager writes only to the stage, so its own guard for a system Python has no work.
    command.process.variables =
        str_words(arena,
                  "PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INPUT=1 PIP_USER=0 PIP_QUIET=0 "
                  "PIP_ROOT_USER_ACTION=ignore "
                  "PYTHONIOENCODING=utf-8 PYTHONDONTWRITEBYTECODE=1 PIP_BREAK_SYSTEM_PACKAGES=1 "
                  "UV_BREAK_SYSTEM_PACKAGES=1",
                  " ");
    if (python->kind == PYTHON_EMBEDDED) // it runs without the user's own packages
        PUSH(arena, command.process.variables, "PYTHONNOUSERSITE=1");
    // TensorRT's setup.py would run a pip of its own, on the environment itself.
    PUSH(arena, command.process.variables, "NVIDIA_TENSORRT_DISABLE_INTERNAL_PIP=1");
    if (draft->request->offline)
        PUSH(arena, command.process.variables,
             str_format(arena, "PIP_FIND_LINKS=%s", local_find_links(arena)));
    return command;
}

static uint64_t size_at(const Draft *draft, const char *url) {
    Arena *arena = draft->arena;
    if (!url || (draft->request->offline && !str_starts(url, "file:")))
        return 0;
    Subprocess curl = {
        str_words(arena, "curl --silent --fail --head --location --max-time 15 --url", " ")};
    PUSH(arena, curl.words, url);
    SubprocessResult result = subprocess_run(arena, curl);
    uint64_t size = 0;
    for (const char *text = str_lower(arena, result.output);
         (text = str_after(text, "content-length: "));)
        size = strtoull(text, NULL, 10); // the last answer, after any redirects
    return result.status ? 0 : size;
}

// "==2.9.0" would also accept 2.9.0+cpu, so a package asked for with "===" stays so.
static const char *exactly(Arena *arena, PackageChange change, const char *name,
                           const char *version) {
    bool strict = false;
    EACH (spec, change.specs)
        strict |= str_contains(*spec, "===") && str_equal(spec_name(arena, *spec), name);
    return str_format(arena, "%s%s%s", name, strict ? "===" : "==", version);
}

static Pinned *pin(const Draft *draft, const Python *python, Resolution *resolution,
                   const char *name, const char *version, uint64_t size) {
    Arena *arena = draft->arena;
    name = package_normal_name(arena, name);
    PUSH(arena, resolution->added,
         (Pinned){name, exactly(arena, resolution->change, name, version), size});
    if (!resolution->change.folder && package_named(python->packages, name))
        strings_add(arena, &resolution->dropped, name);
    return &resolution->added.items[resolution->added.count - 1];
}

// An installed release that fits is kept, as the smallest change. One with a local label, such as
// 2.9.0+cpu, would pass for any range, so it is asked for again without the label.
static Strings keep_installed_releases(const Draft *draft, const Python *python,
                                       PackageChange change) {
    Arena *arena = draft->arena;
    Strings specs = {0};
    bool moves = false;
    EACH (spec, change.specs) {
        const Package *package =
            change.folder ? NULL : package_named(python->packages, spec_name(arena, *spec));
        const char *release = package ? str_until(arena, package->version, "+") : NULL;
        bool kept = release && !moves && spec_accepts(arena, *spec, release);
        moves |= !kept && !change.alone;
        bool relabelled = kept && !str_equal(release, package->version);
        PUSH(arena, specs,
             kept ? str_format(arena, "%s%s%s", str_until(arena, *spec, "<>=!~"),
                               relabelled ? "===" : "==", release)
                  : *spec);
    }
    return specs;
}

static bool is_final_release(const char *version) {
    const char *rest = version + strspn(version, "0123456789.");
    return !*rest || str_starts(rest, "post") || *rest == '+';
}

// A version that cannot exist makes any pip list the wheels that it could use, and fetch none.
static void pip_pick(const Draft *draft, const Python *python, const char *spec,
                     Resolution *resolution) {
    Arena *arena = draft->arena;
    const char *name = spec_name(arena, spec), *version = NULL, *url = NULL;
    PipCommand pip = pip_command(draft, "install");
    words_add(arena, &pip.process.words, "-vv --no-deps --ignore-installed");
    PUSH(arena, pip.process.words, str_format(arena, "%s<0", name));
    // A constraint on this name would make pip report a conflict in place of the list.
    PUSH(arena, pip.process.variables, str_format(arena, "PIP_CONSTRAINT=%s", NO_FILE));
    SubprocessResult result = subprocess_run(arena, pip.process);
    const char *listed = str_until(arena, str_after(result.errors, "(from versions: "), ")");
    Strings versions = str_words(arena, listed, ", ");
    EACH (candidate, versions) {
        if (is_final_release(*candidate) && spec_accepts(arena, spec, *candidate) &&
            !(str_contains(spec, "===") && strchr(*candidate, '+')))
            version = *candidate;
    }
    if (!version) {
        resolution->error =
            listed ? SAY(arena, draft->request->offline ? MSG_NO_RELEASE_OFFLINE : MSG_NO_RELEASE,
                         spec)
                   : manager_failure(arena, pip.name, result);
        return;
    }
    for (const char *text = result.output; (text = str_after(text, "Found link "));) {
        if (str_ends(str_until(arena, text, "\r\n"), str_format(arena, "version: %s", version)))
            url = str_until(arena, text, " #,");
    }
    pin(draft, python, resolution, name, version, size_at(draft, url))->source =
        url && !str_ends(url, ".whl");
}

// uv's lock format names each release with its wheels and their sizes.
static void uv_pick(const Draft *draft, const Python *python, Strings specs,
                    Resolution *resolution) {
    Arena *arena = draft->arena;
    PipCommand uv = pip_command(draft, "compile");
    words_add(arena, &uv.process.words, "- --quiet --no-deps --no-header --format pylock.toml");
    uv.process.input = strings_join(arena, specs, "\n");
    SubprocessResult result = subprocess_run(arena, uv.process);
    if (result.status) {
        resolution->error = manager_failure(arena, uv.name, result);
        return;
    }
    Strings entries =
        str_split(arena, str_replace(arena, result.output, "[[packages]]", "\f"), "\f");
    for (size_t i = 1; i < entries.count; i++) {
        const char *name = str_until(arena, str_after(entries.items[i], "\nname = \""), "\"");
        const char *version = str_until(arena, str_after(entries.items[i], "\nversion = \""), "\"");
        const char *wheels = str_after(entries.items[i], "\nwheels = "),
                   *size = str_after(wheels, "size = ");
        if (name && version)
            pin(draft, python, resolution, name, version,
                size ? strtoull(size, NULL, 10)
                     : size_at(draft, str_until(arena, str_after(wheels, "url = \""), "\"")))
                ->source = !wheels;
    }
}

static bool names(Arena *arena, Strings specs, const char *name) {
    EACH (spec, specs) {
        if (str_equal(spec_name(arena, *spec), name))
            return true;
    }
    return false;
}

// What the change removes and also asks for is installed again, even where that looks needless.
static void add_reinstalled(Arena *arena, PackageChange change, Strings *specs) {
    EACH (spec, change.specs) {
        const char *name = spec_name(arena, *spec);
        if (strings_contain(change.remove, name) && !names(arena, *specs, name))
            PUSH(arena, *specs, *spec);
    }
}

static Strings uv_requirements(const Draft *draft, Resolution *resolution) {
    Arena *arena = draft->arena;
    PipCommand uv = pip_command(draft, "install");
    PUSH(arena, uv.process.words, "--dry-run");
    EACH (spec, resolution->change.specs)
        PUSH(arena, uv.process.words, *spec);
    // Even a dry run leaves uv's lock file in the environment.
    const char *lock = path_join(arena, draft->python->prefix, ".lock");
    bool had_lock = source_exists(&draft->disk, lock);
    SubprocessResult result = subprocess_run(arena, uv.process);
    if (!had_lock)
        disk_remove_tree(arena, lock);
    Strings specs = {0};
    for (const char *text = result.errors; (text = str_after(text, "\n + "));) {
        const char *line = str_until(arena, text, " \r\n"), *version = str_after(line, "==");
        PUSH(arena, specs,
             version ? exactly(arena, resolution->change, spec_name(arena, line), version) : line);
    }
    add_reinstalled(arena, resolution->change, &specs);
    resolution->error = result.status ? manager_failure(arena, uv.name, result) : NULL;
    return specs;
}

static Resolution resolve_named(const Draft *draft, const Python *python, PackageChange change) {
    Arena *arena = draft->arena;
    change.specs = keep_installed_releases(draft, python, change);
    Resolution resolution = {.change = change};
    EACH (name, change.remove)
        PUSH(arena, resolution.dropped, *name);
    PipCommand pip = pip_command(draft, "install");
    if (!pip.name) {
        resolution.error = SAY(arena, MSG_NO_PIP, python->interpreter);
    } else if (pip.uv) {
        Strings specs = change.alone ? change.specs : uv_requirements(draft, &resolution);
        if (!resolution.error && specs.count)
            uv_pick(draft, python, specs, &resolution);
    } else if (!change.alone && has_old_pip(python)) {
        resolution.error = text_of(MSG_PIP_TOO_OLD);
    } else {
        // Which release of a companion goes with the first package is the resolver's to say.
        EACH (spec, change.specs) {
            if (!resolution.error && (change.alone || spec == change.specs.items))
                pip_pick(draft, python, *spec, &resolution);
        }
        resolution.lacks_requirements = !change.alone;
    }
    return resolution;
}

static Resolution resolve_whole(const Draft *draft, const Python *python, PackageChange change) {
    Arena *arena = draft->arena;
    PipCommand pip = pip_command(draft, "install");
    words_add(arena, &pip.process.words, "--dry-run --quiet --report -");
    EACH (spec, change.specs)
        PUSH(arena, pip.process.words, *spec);
    SubprocessResult result = subprocess_run(arena, pip.process);
    json_t *report = json_loads(result.output, JSON_DISABLE_EOF_CHECK, NULL);
    Resolution whole = {.change = change};
    EACH (name, change.remove)
        PUSH(arena, whole.dropped, *name);
    const json_t *entries = json_object_get(report, "install");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *name, *version;
        if (json_unpack(json_array_get(entries, i), "{s{ss ss}}", "metadata", "name", &name,
                        "version", &version) == 0)
            pin(draft, python, &whole, name, version, 0);
    }
    json_decref(report);
    Strings specs = resolution_specs(arena, &whole);
    size_t resolved = specs.count;
    add_reinstalled(arena, change, &specs);
    for (size_t i = resolved; i < specs.count && !whole.error; i++)
        pip_pick(draft, python, specs.items[i], &whole);
    if (result.status)
        whole.error = str_contains(result.errors, "no such option")
                          ? text_of(MSG_PIP_TOO_OLD)
                          : manager_failure(arena, pip.name, result);
    return whole;
}

typedef Resolution Resolver(const Draft *draft, const Python *python, PackageChange change);

// Narrows the change until every package that stays still has what it requires.
static Resolution resolve_without_clash(const Draft *draft, const Python *python,
                                        PackageChange change, Resolver *resolve) {
    enum { MOST_CLASHES = 8 };
    Arena *arena = draft->arena;
    Resolution resolution = resolve(draft, python, change);
    for (int round = 0; !resolution.error; round++) {
        Clash clash = dependents_clash(draft, python, &resolution);
        if (!clash.dependent)
            break;
        change = dependents_respect(arena, change, clash);
        resolution = resolve(draft, python, change);
        if (resolution.error || round == MOST_CLASHES)
            resolution.error = SAY(arena, MSG_WOULD_BREAK_PACKAGE,
                                   package_title(arena, clash.dependent), clash.name, clash.range);
    }
    return resolution;
}

Resolution pip_resolve(const Draft *draft, const Python *python, PackageChange change) {
    return resolve_without_clash(draft, python, change, resolve_named);
}

Resolution pip_resolve_requirements(const Draft *draft, const Python *python, Resolution named) {
    return resolve_without_clash(draft, python, named.change, resolve_whole);
}
