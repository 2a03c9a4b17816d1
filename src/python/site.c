#include "python/site.h"

#include "base/path.h"
#include "base/variables.h"
#include "machine/places.h"
#include "text/text.h"

// Folders and modules named in .pth files; each costs several system calls.
enum { MOST_PTH_ENTRIES = 5000 };

// What code must mention to load a library itself, or to restart Python with other variables.
static const char *const LOADING_WORDS[] = {"CDLL(",   "LoadLibrary(", "dlopen(", "preload_dlls(",
                                            "os.exec", "execv(",       "execve("};

// Windows code changes the search in these ways for many reasons, so it must also name one of ours.
static const char *const SEARCH_WORDS[] = {"add_dll_directory(", "environ['PATH']",
                                           "environ[\"PATH\"]"};
static const char *const GPU_WORDS[] = {"nvidia", "cuda", "cudnn", "tensorrt", "torch"};

// An import line of a .pth file, or an entry point of a .start file.
typedef struct {
    const char *file, *line;
} StartupLine;

typedef struct {
    const Source *source;
    Strings variables;
    Python *python;
    Map on_path, inspected;
    size_t pth_entries;
    LIST(StartupLine) startup;
} Site;

static bool within_limit(Site *site, const char *pth_file) {
    Arena *arena = site->source->arena;
    if (site->pth_entries++ == MOST_PTH_ENTRIES)
        PUSH(arena, site->python->unreadable,
             (UnreadablePath){pth_file, SAY(arena, MSG_TOO_MANY_PTH_ENTRIES,
                                            str_number(arena, MOST_PTH_ENTRIES))});
    return site->pth_entries <= MOST_PTH_ENTRIES;
}

static bool add_to_path(Site *site, const char *folder) {
    const Source *source = site->source;
    folder = path_normalize(source->arena, source_absolute(source, folder));
    if (!map_add(source->arena, &site->on_path, folder))
        return false;
    const char *problem = source_list_problem(source, folder);
    if (problem)
        PUSH(source->arena, site->python->unreadable, (UnreadablePath){folder, problem});
    else if (source_is_folder(source, folder))
        PUSH(source->arena, site->python->search_path, folder);
    return !problem;
}

// In Python or in a shell script, outside the lines that are comments.
static bool code_mentions(const char *code, const char *word) {
    for (const char *hit = code; hit && (hit = strstr(hit, word)); hit += strcspn(hit, "\n")) {
        const char *line = hit;
        while (line > code && line[-1] != '\n')
            line--;
        if (line[strspn(line, " \t")] != '#')
            return true;
    }
    return false;
}

static bool mentions_any(const char *code, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (code_mentions(code, words[i]))
            return true;
    }
    return false;
}

static void inspect_code(Site *site, const char *path, const char *code) {
    bool loads =
        mentions_any(code, LOADING_WORDS, COUNT_OF(LOADING_WORDS)) ||
        (site->python->windows && mentions_any(code, SEARCH_WORDS, COUNT_OF(SEARCH_WORDS)) &&
         mentions_any(str_lower(site->source->arena, code), GPU_WORDS, COUNT_OF(GPU_WORDS)));
    if (loads || code_mentions(code, "LD_LIBRARY_PATH"))
        PUSH(site->source->arena, site->python->hooks, (StartupHook){path, .futile = !loads});
}

// setuptools writes MAPPING = {'name': '/path', ...} on one line.
static void read_editable_finder(Site *site, const char *code) {
    Arena *arena = site->source->arena;
    const char *mapping = str_after(str_after(code, "\nMAPPING"), "{");
    Strings pieces = str_split(arena, str_until(arena, mapping, "\n"), "'");
    for (size_t i = 1; i + 2 < pieces.count; i += 4) {
        const char *path = places_path(site->source, site->variables,
                                       str_replace(arena, pieces.items[i + 2], "\\\\", "\\"),
                                       site->python->windows);
        if (path)
            PUSH(arena, site->python->editable, (EditableModule){pieces.items[i], path});
    }
}

static void inspect_module(Site *site, const char *name) {
    const Source *source = site->source;
    const char *file = str_format(source->arena, "%s.py", name);
    const char *path = python_find_path(source, site->python, file);
    if (!path)
        path =
            python_find_path(source, site->python, path_join(source->arena, name, "__init__.py"));
    if (!path && site->python->standard_library)
        path = path_join(source->arena, site->python->standard_library, file);
    bool standard = site->python->standard_library && !str_ends(name, "customize") &&
                    str_equal(path_parent(source->arena, path), site->python->standard_library);
    if (!path || standard || !map_add(source->arena, &site->inspected, path))
        return;
    const char *code = source_read_text(source, path);
    inspect_code(site, path, code);
    if (str_starts(name, "__editable__"))
        read_editable_finder(site, code);
}

// Follows the line's own imports one step, which is where such hooks keep their code.
static void inspect_import_line(Site *site, const char *path, const char *line) {
    Arena *arena = site->source->arena;
    inspect_code(site, path, line);
    Strings statements = str_words(arena, line, ";");
    EACH (statement, statements) {
        const char *text = str_trim(arena, *statement);
        Strings modules = str_words(arena, str_starts(text, "import") ? text + 6 : NULL, ",");
        EACH (module, modules) {
            if (!within_limit(site, path))
                return;
            const char *name = str_until(arena, str_trim(arena, *module), " \t");
            inspect_module(site, str_replace(arena, name, ".", "/"));
        }
    }
}

// A line of a file in `folder`.
static void add_listed_folder(Site *site, const char *folder, const char *entry) {
    const Source *source = site->source;
    if (site->python->windows)
        entry = strchr(entry, ':') ? places_path(source, site->variables, entry, true)
                                   : path_from_windows(source->arena, entry);
    if (entry)
        add_to_path(site, path_join(source->arena, folder, entry));
}

// From 3.15 on, NAME.start takes the place of the import lines in NAME.pth, and 3.18 runs none
// (PEP 829). Our own .start file runs the hook's line.
static void add_import_line(Site *site, const char *file, const char *line) {
    const Source *source = site->source;
    Python *python = site->python;
    const char *start =
        str_format(source->arena, "%.*sstart", (int)(strlen(file) - strlen("pth")), file);
    bool replaced = python_reads_start_files(python->version) && source_is_file(source, start);
    bool runs = !replaced && !version_at_least(python->version, "3.18");
    ImportHook hook;
    if (import_hook_parse(source->arena, line, &hook)) {
        if (runs ||
            (replaced && import_hook_is_started(source, &hook, path_parent(source->arena, file))))
            PUSH(source->arena, python->import_hooks, hook);
    } else if (runs) {
        PUSH(source->arena, site->startup, (StartupLine){file, line});
    }
}

static Strings startup_lines(const Source *source, const char *file) {
    return str_words(source->arena, *path_name(file) == '.' ? NULL : source_read_text(source, file),
                     "\r\n");
}

static void add_entry_points(Site *site, const char *folder) {
    Arena *arena = site->source->arena;
    Strings files = source_glob(site->source, folder, "*.start");
    EACH (file, files) {
        Strings lines = startup_lines(site->source, *file);
        EACH (line, lines) {
            const char *entry = str_trim(arena, *line);
            if (*entry != '#' && strchr(entry, ':') && within_limit(site, *file))
                PUSH(arena, site->startup, (StartupLine){*file, entry});
        }
    }
}

static void add_site_folder(Site *site, const char *folder) {
    const Source *source = site->source;
    bool newer = python_reads_start_files(site->python->version);
    add_to_path(site, folder);
    Strings files = source_glob(source, folder, "*.pth");
    EACH (file, files) {
        Strings lines = startup_lines(source, *file);
        EACH (line, lines) {
            if (!within_limit(site, *file))
                return;
            const char *entry = str_trim(source->arena, *line);
            // An older Python keeps the blanks, and finds no such folder.
            if (!newer && **line != *entry)
                continue;
            if (str_starts(entry, "import ") || str_starts(entry, "import\t"))
                add_import_line(site, *file, entry);
            else if (*entry && *entry != '#')
                add_listed_folder(site, folder, entry);
        }
    }
    if (newer)
        add_entry_points(site, folder);
}

// Comes when the search path is complete. An entry point imports its module's packages too.
static void inspect_startup(Site *site) {
    Arena *arena = site->source->arena;
    EACH (each, site->startup) {
        if (!str_ends(each->file, ".start")) {
            inspect_import_line(site, each->file, each->line);
            continue;
        }
        Strings parts = str_words(arena, str_until(arena, each->line, ":"), ".");
        for (size_t count = 1; count <= parts.count && within_limit(site, each->file); count++)
            inspect_module(site, strings_join(arena, (Strings){parts.items, count}, "/"));
    }
}

// Distributions patch `site` to use other folders than the upstream one.
static const char *site_layout(const Source *source, const Python *python, const char *prefix) {
    bool distribution = str_equal(prefix, "/usr");
    if (distribution && (source_is_folder(source, "/usr/lib/python3/dist-packages") ||
                         source_exists(source, "/etc/debian_version")))
        return "local/lib/%/dist-packages lib/python3/dist-packages lib/%/dist-packages";
    if (distribution && str_contains(python->standard_library, "/lib64/"))
        return "local/lib64/%/site-packages local/lib/%/site-packages "
               "lib64/%/site-packages lib/%/site-packages";
    bool separate_lib64 = !source_link_text(source, path_join(source->arena, prefix, "lib64")) &&
                          str_contains(python->standard_library, "/lib64/");
    return separate_lib64 ? "lib64/%/site-packages lib/%/site-packages" : "lib/%/site-packages";
}

static void add_prefix(Site *site, const char *prefix) {
    Arena *arena = site->source->arena;
    Python *python = site->python;
    if (python->windows) {
        add_site_folder(site, prefix);
        add_site_folder(
            site, source_match_case(site->source, path_join(arena, prefix, "Lib/site-packages")));
        return;
    }
    Strings layout = str_words(arena, site_layout(site->source, python, prefix), " ");
    EACH (pattern, layout) {
        const char *folder =
            path_join(arena, prefix, str_replace(arena, *pattern, "%", python->folder_name));
        if (!python->install_folder)
            python->install_folder = folder;
        add_site_folder(site, folder);
    }
}

static void add_user_site(Site *site, Strings variables) {
    Arena *arena = site->source->arena;
    const Python *python = site->python;
    bool windows = python->windows;
    const char *base = places_folder(site->source, variables, "PYTHONUSERBASE", windows);
    const char *home =
        places_folder(site->source, variables, windows ? "APPDATA" : "HOME", windows);
    if (!base && home)
        base = path_join(arena, home, windows ? "Python" : ".local");
    const char *release =
        windows ? str_format(arena, "Python%d%d", python->version.part[0], python->version.part[1])
                : path_join(arena, "lib", python->folder_name);
    if (base && !variable_nonempty(variables, "PYTHONNOUSERSITE"))
        add_site_folder(site, str_format(arena, "%s/%s/site-packages", base, release));
}

// The user's own packages are left out: portable applications start such a Python with -s.
static void follow_path_file(Site *site) {
    Arena *arena = site->source->arena;
    const Python *python = site->python;
    Strings lines = str_words(arena, source_read_text(site->source, python->path_file), "\r\n");
    bool imports_site = false;
    EACH (line, lines) {
        const char *entry = str_trim(arena, str_until(arena, *line, "#"));
        imports_site |= str_equal(entry, "import site");
        if (*entry && !str_starts(entry, "import ") && within_limit(site, python->path_file))
            add_listed_folder(site, python->prefix, entry);
    }
    if (imports_site)
        add_prefix(site, python->prefix);
}

// An active environment's scripts have run, and their work shows in the variables.
static void inspect_activation(Site *site, Strings variables) {
    const Source *source = site->source;
    Python *python = site->python;
    const char *active = places_folder(
        source, variables, python->kind == PYTHON_CONDA ? "CONDA_PREFIX" : "VIRTUAL_ENV",
        python->windows);
    if (active && source_same_file(source, active, python->prefix))
        return;
    // Activation puts conda's own DLLs on PATH.
    if (python->windows && python->kind == PYTHON_CONDA &&
        places_below(source, python->prefix, "Library/bin/cudart64_* Library/bin/cudnn64_*").count)
        PUSH(source->arena, python->hooks,
             (StartupHook){path_join(source->arena, python->prefix, "Library/bin"),
                           .activation = true});
    Strings scripts = source_glob(source, python->prefix, "etc/conda/activate.d/*.sh");
    PUSH(source->arena, scripts, path_join(source->arena, python->prefix, "conda-meta/state"));
    PUSH(source->arena, scripts, path_join(source->arena, python->prefix, "bin/activate"));
    EACH (script, scripts) {
        const char *text = source_read_text(source, *script);
        if (code_mentions(text, "LD_LIBRARY_PATH") || code_mentions(text, "LD_PRELOAD"))
            PUSH(source->arena, python->hooks, (StartupHook){*script, .activation = true});
    }
}

void site_build_path(const Source *source, Strings variables, Python *python, bool sees_base) {
    Site site = {source, variables, python};
    if (python->path_file) {
        follow_path_file(&site);
        inspect_startup(&site);
        return;
    }
    Strings extra = python->windows
                        ? places_listed(source, variables, "PYTHONPATH", true)
                        : str_split(source->arena, variable_nonempty(variables, "PYTHONPATH"), ":");
    EACH (folder, extra)
        add_to_path(&site, **folder ? *folder : ".");
    if (python->kind == PYTHON_VENV || python->kind == PYTHON_UV)
        add_prefix(&site, python->prefix);
    if (sees_base) {
        add_user_site(&site, variables);
        add_prefix(&site, python->base_prefix);
    }
    inspect_startup(&site);
    if (sees_base)
        inspect_module(&site, "usercustomize");
    inspect_module(&site, "sitecustomize");
    inspect_activation(&site, variables);
}
