#include "components/startup.h"

#include "base/path.h"
#include "components/discover.h"
#include "python/modules.h"

#include <ctype.h>
#include <string.h>

enum { MOST_MODULES = 5000, DEEPEST_IMPORT = 200, LONGEST_STEM = 128 };

typedef struct {
    Survey *survey;
    const Component *component;
    Startup *startup;
    Map sites;    // for each of its top-level names, the folder that holds it
    Map stems;    // of its compiled files, also without "lib", each to the whole stem
    Map compiled; // its compiled files by their paths without the ending
    Map seen;     // modules, each with the certainty that it was followed with
    int modules, depth;
} Walk;

static void note_name(Walk *walk, const char *word) {
    const char *stem = map_get(&walk->stems, word);
    if (stem)
        map_add(walk->survey->arena, &walk->startup->named, stem);
}

// Code that opens a file by its path has the file's name somewhere in a string.
static void take_literal(void *context, const char *text, size_t length) {
    char word[LONGEST_STEM];
    if (memchr(text, ' ', length))
        return;
    for (size_t at = 0, used = 0; at <= length; at++) {
        if (at < length && (isalnum((unsigned char)text[at]) || text[at] == '_')) {
            word[used] = text[at];
            used += used + 1 < sizeof word;
        } else if (used) {
            word[used] = '\0';
            note_name(context, word);
            used = 0;
        }
    }
}

static void note_habits(Startup *startup, const char *code) {
    bool uses_pathfinder = strstr(code, "load_nvidia_dynamic_lib") != NULL;
    bool opens = uses_pathfinder ||
                 (strstr(code, "ctypes") && (strstr(code, "DLL(") || strstr(code, "LoadLibrary")));
    opens |= strstr(code, "add_dll_directory(") != NULL;
    startup->opens_libraries |= opens;
    startup->searches_wheels |=
        uses_pathfinder || (opens && (strstr(code, "\"nvidia") || strstr(code, "'nvidia") ||
                                      strstr(code, "import nvidia")));
    // The words of torchvision's test, which other extensions of torch have copied.
    startup->refuses_other_cuda |= strstr(code, "compiled with different CUDA") != NULL;
}

static void follow_statement(Walk *walk, const char *package, ImportStatement statement);

// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_IMPORT deep
static void follow_file(Walk *walk, const char *path, const char *package,
                        ImportCertainty certainty) {
    if (walk->depth == DEEPEST_IMPORT || ++walk->modules > MOST_MODULES)
        return;
    Source scratch = *walk->survey->source;
    scratch.arena = arena_create();
    const char *code = lexer_read(&scratch, path, NULL);
    ImportStatements imports = {0};
    if (code) {
        note_habits(walk->startup, code);
        imports = imports_scan(walk->survey->arena, scratch.arena, code,
                               (LiteralSink){take_literal, walk});
    }
    arena_destroy(scratch.arena);
    walk->depth++;
    EACH (statement, imports) {
        statement->certainty = statement->certainty > certainty ? statement->certainty : certainty;
        follow_statement(walk, package, *statement);
    }
    walk->depth--;
}

// A module is read again only where it is now surer to be imported.
static bool is_news(Walk *walk, const char *module, ImportCertainty certainty) {
    ImportCertainty *known = map_get(&walk->seen, module);
    if (known && *known <= certainty)
        return false;
    map_put(walk->survey->arena, &walk->seen, module,
            arena_copy(walk->survey->arena, &certainty, sizeof certainty));
    return true;
}

// `stem` is the module's path without an ending. Returns whether it can have submodules.
// NOLINTNEXTLINE(misc-no-recursion): through follow_file
static bool follow_module(Walk *walk, const char *module, const char *stem,
                          ImportCertainty certainty) {
    Arena *arena = walk->survey->arena;
    const char *folder = path_parent(arena, stem), *name = path_name(stem);
    ModuleFile found = module_find(&walk->survey->modules, strings_of(arena, folder), name);
    bool is_folder = found.folders.count, is_package = is_folder && found.kind == MODULE_SOURCE;
    // By its package's list, so that one which is gone or is for another Python counts too.
    CompiledFile *file = is_package ? NULL : map_get(&walk->compiled, stem);
    bool is_file = !is_package && found.kind == MODULE_SOURCE;
    if ((!is_package && !file && !is_file) || !is_news(walk, module, certainty))
        return is_folder;
    if (is_package) {
        follow_file(walk, found.path, module, certainty);
    } else if (file && !is_file) {
        PUSH(arena, walk->startup->imports, (StartupImport){module, file, certainty});
    } else {
        size_t parent = strlen(module) - strlen(name);
        follow_file(walk, found.path, str_slice(arena, module, parent ? parent - 1 : 0), certainty);
    }
    return is_folder;
}

// Returns the folder of the module's submodules, or NULL.
// NOLINTNEXTLINE(misc-no-recursion): through follow_file
static const char *follow_import(Walk *walk, const char *module, ImportCertainty certainty) {
    Arena *arena = walk->survey->arena;
    const Component *owner = component_of_module(walk->survey, module);
    const char *folder = map_get(&walk->sites, str_until(arena, module, "."));
    if (!folder || (owner && owner != walk->component)) {
        const char *name = owner ? owner->module : str_until(arena, module, ".");
        if (is_news(walk, name, certainty))
            PUSH(arena, walk->startup->imports, (StartupImport){name, NULL, certainty});
        return NULL;
    }
    for (const char *part = module; folder && *part;) {
        size_t length = strcspn(part, ".");
        const char *stem = path_join(arena, folder, str_slice(arena, part, length));
        part += length;
        const char *name = str_slice(arena, module, (size_t)(part - module));
        folder = follow_module(walk, name, stem, certainty) ? stem : NULL;
        part += *part == '.';
    }
    return folder;
}

// NOLINTNEXTLINE(misc-no-recursion): through follow_file
static void follow_statement(Walk *walk, const char *package, ImportStatement statement) {
    Arena *arena = walk->survey->arena;
    if (statement.certainty == IMPORT_DEFERRED) {
        take_literal(walk, statement.module, strlen(statement.module));
        EACH (name, statement.names)
            note_name(walk, *name);
    }
    const char *module =
        statement.certainty < IMPORT_DEFERRED
            ? import_absolute_name(arena, package, statement.level, statement.module)
            : NULL;
    const char *folder =
        str_empty(module) ? NULL : follow_import(walk, module, statement.certainty);
    for (size_t i = 0; folder && i < statement.names.count; i++) {
        const char *name = statement.names.items[i];
        follow_module(walk, str_format(arena, "%s.%s", module, name),
                      path_join(arena, folder, name), statement.certainty);
    }
}

// For some Python: with at most one tag between the module's name and the ending.
static bool is_named_as_module(Arena *arena, const char *path) {
    Strings parts = str_split(arena, path_name(path), ".");
    return (str_ends(path, ".so") || str_ends(path, ".pyd")) &&
           (parts.count == 2 || (parts.count == 3 && (str_starts(parts.items[1], "cp") ||
                                                      str_starts(parts.items[1], "abi3"))));
}

static void add_holding(Walk *walk, const Holding *holding) {
    Arena *arena = walk->survey->arena;
    EACH (top, holding->tops)
        map_put(arena, &walk->sites, str_until(arena, *top, "."), (void *)holding->site);
    EACH (entry, holding->files) {
        CompiledFile *file = *entry;
        const char *stem = file_stem(arena, file->path);
        map_put(arena, &walk->stems, stem, (void *)stem);
        if (str_starts(stem, "lib") && !map_get(&walk->stems, stem + 3))
            map_put(arena, &walk->stems, stem + 3, (void *)stem);
        const char *key = path_join(arena, path_parent(arena, file->path), stem);
        if (is_named_as_module(arena, file->path) &&
            (!map_get(&walk->compiled, key) ||
             python_can_import(arena, walk->survey->python, file->path)))
            map_put(arena, &walk->compiled, key, file);
    }
}

const Startup *component_startup(Survey *survey, const Component *component) {
    Arena *arena = survey->arena;
    Startup *startup = map_get(&survey->startups, component->name);
    if (startup)
        return startup;
    Walk walk = {survey, component, startup = NEW(arena, Startup)};
    survey->modules.source = survey->source;
    survey->modules.python = survey->python;
    map_put(arena, &survey->startups, component->name, startup);
    if (!component->module || !component->folder)
        return startup;
    size_t site = strlen(component->folder) - strlen(component->module) - 1;
    if (site < strlen(component->folder))
        map_put(arena, &walk.sites, str_until(arena, component->module, "."),
                str_slice(arena, component->folder, site));
    EACH (holding, component->holdings)
        add_holding(&walk, *holding);
    follow_import(&walk, component->module, IMPORT_CERTAIN);
    return startup;
}
