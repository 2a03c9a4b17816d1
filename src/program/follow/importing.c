// Python's import system.
// NOLINTBEGIN(misc-no-recursion): at most DEEPEST_IMPORT deep
#include "base/path.h"
#include "components/discover.h"
#include "program/follow/follower.h"
#include "python/syntax.h"

#include <string.h>

enum { DEEPEST_STAR = 4, LONGEST_MODULE_NAME = 400 };

static bool is_installed(const Follower *follower, const char *path) {
    if (str_contains(path, "-packages/"))
        return true;
    EACH (package, follower->survey->python->packages) {
        if (path_within(path, (*package)->folder) && str_ends((*package)->metadata, ".dist-info"))
            return true;
    }
    return false;
}

static void classify(Follower *follower, Module *module, const Module *parent) {
    const char *path = module->file.path;
    bool own = path && module->file.kind != MODULE_STANDARD &&
               (parent && parent->file.kind != MODULE_NAMESPACE ? parent->code_file.own
                                                                : !is_installed(follower, path));
    const Component *component = map_get(&follower->survey->files->by_module, module->name);
    component = component || !parent ? component : parent->component;
    // The user's own file may hide a component of the same name.
    if (component && own && !path_within(path, component->folder))
        component = NULL;
    module->component = component;
    module->library = parent ? parent->library : NEW(follower->arena, Dependency);
    module->code_file = code_file_of(follower, path, own && !component);
}

CodeFile code_file_of(const Follower *follower, const char *path, bool own) {
    const char *cwd = follower->survey->source->cwd;
    bool below = path && !path_is_root(cwd) && path_within(path, cwd) && path[strlen(cwd)];
    const char *packaged = own ? NULL : str_after(path, "-packages/");
    return (CodeFile){path, packaged ? packaged : below ? path + strlen(cwd) + 1 : path, own};
}

// pkgutil.extend_path and its like spread a package over the whole search path.
static ModuleFile find_in_other_portions(Follower *follower, const char *name) {
    Arena *arena = follower->arena;
    const char *last = strrchr(name, '.') + 1;
    const char *relative =
        str_replace(arena, str_slice(arena, name, (size_t)(last - 1 - name)), ".", "/");
    Strings folders = {0};
    EACH (site, follower->survey->python->search_path)
        PUSH(arena, folders, path_join(arena, *site, relative));
    return module_find(&follower->finder, folders, last);
}

Module *module_named(Follower *follower, const char *name) {
    Arena *arena = follower->arena;
    Module *module = map_get(&follower->modules, name);
    if (module && (module->file.kind ||
                   module->path_changes == follower->path_first.count + follower->path_last.count))
        return module;
    const char *dot = strrchr(name, '.');
    Module *parent = dot && strlen(name) < LONGEST_MODULE_NAME
                         ? module_named(follower, str_slice(follower->now.frame->code->arena, name,
                                                            (size_t)(dot - name)))
                         : NULL;
    module = NEW(arena, Module);
    module->name = name = keep_name(follower, name);
    module->parent = parent;
    module->path_changes = follower->path_first.count + follower->path_last.count;
    if (parent)
        module->file = module_find_below(&follower->finder, &parent->file, name);
    else if (!dot)
        module->file =
            module_find_top(&follower->finder, follower->path_first, follower->path_last, name);
    if (parent && !module->file.kind && map_get(&parent->scope.names, "__path__"))
        module->file = find_in_other_portions(follower, name);
    module->package = module->file.folders.count ? name : parent ? parent->name : "";
    module->value = module->file.kind == MODULE_STANDARD
                        ? standard_module(follower, name)
                        : value_new(arena, (Value){VALUE_MODULE, .module = module});
    classify(follower, module, parent);
    map_put(arena, &follower->modules, name, module);
    return module;
}

Module *submodule_of(Follower *follower, const Module *module, const char *name) {
    if (!module->file.folders.count ||
        !module_find(&follower->finder, module->file.folders, name).kind)
        return NULL;
    return module_named(follower,
                        str_format(follower->now.frame->code->arena, "%s.%s", module->name, name));
}

static void report_syntax(Follower *follower, SyntaxProblem problem) {
    Arena *arena = follower->arena;
    const char *file = follower->now.module->code_file.shown;
    follower->now.frame->statement = &(Statement){.start = problem.at};
    record_step(follower,
                (Step){STEP_BAD_SYNTAX, .name = file,
                       .value = SAY(arena, MSG_SYNTAX_ERROR, file, text_of(problem.message))},
                HOP_NONE, NULL);
    follower->now.frame->statement = NULL;
}

// A module goes on after an error that nothing catches, so that its other faults show too.
void run_text(Follower *follower, Passage *code, size_t size) {
    Module *module = code->module;
    bool own = module->code_file.own;
    Scan scan = statements_scan(code->arena, code->text, (ScanOptions){own ? EVERY_DEFINITION : 0});
    SyntaxProblem problem =
        own ? syntax_check(code->arena, code->text, size, &scan) : (SyntaxProblem){0};
    follower->result.modules++;
    if (problem.at) {
        report_syntax(follower, problem);
        return;
    }
    if (own)
        note_own_text(follower, code->text);
    if (own && module->code_file.path)
        map_put(follower->arena, &follower->result.own_texts, module->code_file.path,
                (void *)code->text);
    EACH (name, scan.shared)
        map_add(follower->arena, &module->shared, keep_name(follower, *name));
    for (Statement *rest = scan.first; rest && run_block(follower, rest) == FLOW_RAISE;) {
        if (follower->catching) {
            module->failure = follower->raised;
            return;
        }
        if (own && is_certain(follower) &&
            (follower->exit_fails || !str_equal(follower->raised, "SystemExit")))
            record_step(follower,
                        (Step){STEP_UNFOLLOWED, .value = SAY(follower->arena, MSG_NOT_FOLLOWED_STOP,
                                                             follower->raised)},
                        HOP_NONE, NULL);
        follower->raised = NULL;
        while (rest && rest->start <= follower->now.frame->statement->start)
            rest = rest->next;
        if (own)
            add_doubt(follower, DOUBT_POSSIBLE);
    }
}

void report_unread(Follower *follower, const Module *module) {
    Arena *arena = follower->arena;
    const char *message = SAY(arena, MSG_NOT_FOLLOWED_FILE, module->code_file.shown,
                              text_size(arena, SOURCE_TEXT_LIMIT));
    if (module->code_file.own)
        record_step(follower, (Step){STEP_UNFOLLOWED, .name = module->name, .value = message},
                    HOP_NONE, NULL);
}

static void run_file(Follower *follower, Module *module, Passage *code) {
    Arena *arena = follower->arena;
    if (module->file.kind == MODULE_COMPILED)
        record_step(follower,
                    (Step){STEP_EXTENSION, module->component, .name = module->name,
                           .value = module->file.path},
                    HOP_NONE, NULL);
    if (module->file.kind == MODULE_BYTECODE)
        report_unread(follower, module);
    if (module->file.kind != MODULE_SOURCE)
        return;
    Source source = *follower->survey->source;
    source.arena = code->arena = module->code_file.own ? arena : arena_create();
    size_t size = 0;
    code->text = code->counted = lexer_read(&source, module->file.path, &size);
    if (code->text)
        run_text(follower, code, size);
    else
        report_unread(follower, module);
    if (code->arena != arena) {
        arena_destroy(code->arena);
        code->text = NULL;
    }
}

void run_module(Follower *follower, Module *module) {
    if (follower->imports == DEEPEST_IMPORT || follower->result.modules == MOST_MODULES) {
        give_up(follower);
        return;
    }
    Passage *code =
        arena_copy(follower->arena, &(Passage){module, follower->arena, .line = 1}, sizeof *code);
    Frame frame = {NULL, code, &module->scope};
    Activity importer = follower->now;
    follower->now = (Activity){module, &frame, {importer.mood.region}, is_certain(follower)};
    module->started = true;
    follower->imports++;
    run_file(follower, module, code);
    follower->imports--;
    follower->now = importer;
}

// Such a package may provide modules that have no file.
static bool makes_modules(Follower *follower, const Module *module) {
    for (; module; module = module->parent) {
        if (module->file.kind == MODULE_COMPILED || module->file.kind == MODULE_BYTECODE ||
            module->library->rewires || module->replaced)
            return true;
        Source source = *follower->survey->source;
        source.arena = follower->now.frame->code->arena;
        const char *text = module->file.kind == MODULE_SOURCE
                               ? source_read_text(&source, module->file.path)
                               : NULL;
        if (str_contains(text, "sys.modules") || str_contains(text, "meta_path") ||
            str_contains(text, "__path__"))
            return true;
    }
    return false;
}

// Build back ends each write an import hook of their own for an editable install.
static bool may_be_hooked(Follower *follower, const char *name) {
    Arena *arena = follower->arena;
    const Source *source = follower->survey->source;
    EACH (site, follower->survey->python->search_path) {
        Strings hooks =
            str_ends(*site, "-packages") ? source_glob(source, *site, "_*.py") : (Strings){0};
        EACH (hook, hooks) {
            const char *text = source_read_text(source, *hook);
            if (str_contains(text, "meta_path") || str_contains(text, "Finder")) {
                if (strstr(text, str_format(arena, "'%s'", name)) ||
                    strstr(text, str_format(arena, "\"%s\"", name)))
                    return true;
            }
        }
    }
    return false;
}

static void raise_if_caught(Follower *follower, const char *class) {
    if (!follower->catching && !follower->now.mood.doubts && !follower->now.frame->caller)
        follower->now.module->failure = class;
    if (follower->catching & (*class == 'M' ? CATCHES_ABSENCE : CATCHES_BREAKAGE))
        follower->raised = class;
}

static void report_missing(Follower *follower, const Module *module) {
    bool own = in_own_code(follower);
    const Module *importer = follower->now.frame->code->module;
    bool mentioned = own || !(follower->now.mood.doubts || follower->now.frame->caller ||
                              (follower->catching & CATCHES_ABSENCE));
    if (module->parent
            ? (!own && !module->parent->code_file.own) || makes_modules(follower, module->parent)
            : !own && importer->library->changes_path && mentioned) {
        follower->now.frame->unknowns++;
        return;
    }
    if (!module->parent &&
        (follower->rewired || (mentioned && may_be_hooked(follower, module->name)))) {
        record_unfollowed(follower, MSG_NOT_FOLLOWED_PATH, HOP_IMPORTS, module->name);
        follower->now.frame->unknowns++;
        return;
    }
    Mood before = follower->now.mood;
    if (follower->catching & CATCHES_ABSENCE)
        follower->now.mood.doubts |= DOUBT_CAUGHT;
    if (mentioned)
        record_step(follower, (Step){STEP_MISSING}, HOP_IMPORTS, module->name);
    raise_if_caught(follower, "ModuleNotFoundError");
    follower->now.mood = before;
}

static void import_found(Follower *follower, Module *module) {
    const Component *component = module->component;
    bool crosses = component && component != follower->now.frame->code->module->component;
    if (!module->sure || (crosses && in_own_code(follower)))
        record_import(follower, module);
    module->sure |= is_certain(follower);
    if (crosses)
        note_component(follower, component);
    if (follower->now.mood.undecided_in_library && module->file.kind != MODULE_COMPILED) {
        if (!module->started && !module->queued)
            PUSH(follower->arena, follower->waiting, module);
        module->queued = true;
        return;
    }
    if (crosses && (follower->catching & CATCHES_BREAKAGE) &&
        map_get(&follower->options.broken, component->name))
        follower->raised = "ImportError";
    else if (!module->started)
        run_module(follower, module);
    if (module->failure && !follower->raised)
        raise_if_caught(follower, module->failure);
    if (module->parent && !module->bound && !follower->raised) {
        module->bound = true;
        bind_in(follower, &module->parent->scope, strrchr(module->name, '.') + 1, module->value,
                true);
    }
}

static bool is_of_other_system(const Follower *follower, const Module *module) {
    const char *absent = follower->survey->windows ? "fcntl grp pwd resource termios"
                                                   : "_winapi msvcrt winreg winsound";
    return strings_contain(str_words(follower->arena, absent, " "), module->name);
}

static bool import_with_parents(Follower *follower, Module *module) {
    if (module->parent && !import_with_parents(follower, module->parent))
        return false;
    if (module->file.kind == MODULE_STANDARD && in_own_code(follower) &&
        is_of_other_system(follower, module)) {
        report_missing(follower, module);
        return false;
    }
    if (module->file.kind == MODULE_STANDARD) {
        follower->now.frame->unknowns += !module->file.path; // built in, or of another system
        return true;
    }
    if (module->file.kind || (module->component && !module->parent))
        import_found(follower, module);
    else if (!module->provided)
        report_missing(follower, module);
    return module->file.kind && !follower->raised;
}

Module *import_module(Follower *follower, const char *name) {
    Module *module = module_named(follower, name);
    return import_with_parents(follower, module) ? module : NULL;
}

static Value *binding_through_stars(const Module *module, const char *name, int depth) {
    Value *value = map_get(&module->scope.names, name);
    for (size_t i = module->stars.count; !value && i && *name != '_' && depth < DEEPEST_STAR; i--)
        value = binding_through_stars(module->stars.items[i - 1], name, depth + 1);
    return value;
}

Value *module_binding(Follower *follower, Module *module, const char *name) {
    Arena *arena = follower->arena;
    Value *value = binding_through_stars(module, name, 0);
    if (value)
        return map_get(&module->shared, name) ? value_blurred(arena, value) : value;
    if (!str_starts(name, "__"))
        return NULL;
    if (str_equal(name, "__name__"))
        return value_text(arena, module->name);
    if (str_equal(name, "__package__"))
        return value_text(arena, module->package);
    if (str_equal(name, "__path__"))
        return value_of_texts(arena, module->file.folders);
    return str_equal(name, "__file__") && module->file.kind != MODULE_NAMESPACE
               ? value_text(arena, module->file.path)
               : NULL;
}

static Value *find_attribute(Follower *follower, Module *module, const char *name, bool importing) {
    Module *submodule = importing && !map_get(&module->scope.names, name)
                            ? submodule_of(follower, module, name)
                            : NULL;
    Value *value = submodule ? NULL : module_binding(follower, module, name);
    if (!value && !submodule && module->started)
        value = lazy_attribute(follower, module, name);
    if (submodule)
        value = import_with_parents(follower, submodule) ? submodule->value : NULL;
    // Importing one that is there already may be what makes it certain.
    else if (importing && value && value->kind == VALUE_MODULE && value->module->parent == module &&
             !value->module->sure)
        import_found(follower, value->module);
    follower->now.frame->unknowns += !value && module->file.kind != MODULE_COMPILED;
    return value ? value : value_unknown();
}

// To the user's code, what a library defines is known by its name too.
Value *module_attribute(Follower *follower, Module *module, const char *name, bool importing) {
    Arena *arena = follower->arena;
    Value *value = enter_operation(follower) ? find_attribute(follower, module, name, importing)
                                             : value_unknown();
    follower->nesting--;
    if (!in_own_code(follower) || module->code_file.own || is_data(value) ||
        value->kind == VALUE_MODULE || value->kind == VALUE_NAMED)
        return value;
    return value_named(arena, str_format(arena, "%s.%s", module->name, name), value);
}

static void import_star(Follower *follower, Module *module) {
    Module *importer = follower->now.frame->code->module;
    const Value *all = module->file.folders.count ? map_get(&module->scope.names, "__all__") : NULL;
    Values names = all && all->kind == VALUE_SEQUENCE ? all->items : (Values){0};
    EACH (name, names) {
        if (text_in(*name) && !follower->raised && !module_binding(follower, module, (*name)->text))
            find_attribute(follower, module, (*name)->text, true);
    }
    if (module != importer)
        PUSH(follower->arena, importer->stars, module);
}

// False only where its source, and all that it imports with a star, never has the name.
static bool may_define(Follower *follower, const Module *module, const char *name, int depth) {
    static const char *const DYNAMIC[] = {"__getattr__", "globals(", "locals(",
                                          "vars(",       "setattr(", "exec(",
                                          "sys.modules", "__dict__", "__path__"};
    if (module->file.kind != MODULE_SOURCE || module->replaced || depth == DEEPEST_STAR)
        return true;
    const char *text = read_briefly(follower, module->file.path);
    bool may = !text || strstr(text, name);
    size_t stars = 0;
    for (const char *at = text; (at = str_after(at, "import *"));)
        stars++;
    for (size_t i = 0; !may && i < COUNT_OF(DYNAMIC); i++)
        may = strstr(text, DYNAMIC[i]);
    may |= stars > module->stars.count;
    for (size_t i = 0; !may && i < module->stars.count; i++)
        may = may_define(follower, module->stars.items[i], name, depth + 1);
    return may;
}

// Other code may have put a name into a library's module, so that is only a doubt.
static void report_absent_name(Follower *follower, Module *module, const char *name) {
    if (follower->raised || str_starts(name, "__") || module_binding(follower, module, name) ||
        submodule_of(follower, module, name) || may_define(follower, module, name, 0))
        return;
    const char *message = SAY(follower->arena, MSG_MODULE_LACKS_NAME, module->name, name);
    if (module->code_file.own && !follower->rewired)
        record_step(follower, (Step){STEP_MISSING, .value = message}, HOP_IMPORTS,
                    str_format(follower->arena, "%s.%s", module->name, name));
    else if (!follower->catching)
        record_step(follower, (Step){STEP_UNFOLLOWED, .value = message}, HOP_NONE, NULL);
}

static void import_from(Follower *follower, const ImportStatement *import) {
    const char *name = import_absolute_name(follower->now.frame->code->arena,
                                            follower->now.frame->code->module->package,
                                            import->level, import->module);
    if (!name && in_own_code(follower)) {
        record_step(follower,
                    (Step){STEP_MISSING, .name = ".", .value = text_of(MSG_MODULE_OUTSIDE_PACKAGE)},
                    HOP_NONE, NULL);
        raise_if_caught(follower, "ImportError");
    }
    Module *module = name ? import_module(follower, name) : NULL;
    if (module && import->is_star && module->file.kind != MODULE_STANDARD)
        import_star(follower, module);
    for (size_t i = 0; i < import->names.count && !follower->raised; i++) {
        const char *one = import->names.items[i];
        Value *value = !module ? value_unknown()
                       : module->file.kind != MODULE_STANDARD
                           ? module_attribute(follower, module, one, true)
                           : attribute_of(follower, module->value, one);
        follower->now.frame->unknowns += module && module->file.kind == MODULE_STANDARD;
        if (module && in_own_code(follower))
            report_absent_name(follower, module, one);
        if (!follower->raised)
            bind_name(follower, import->aliases.items[i], value);
    }
}

void run_import(Follower *follower, const Statement *statement) {
    ImportStatements imports = {0};
    imports_of_statement(follower->now.frame->code->arena, statement, &imports);
    for (size_t i = 0; i < imports.count && !follower->raised; i++) {
        const ImportStatement *import = &imports.items[i];
        if (import->is_from) {
            import_from(follower, import);
            continue;
        }
        import_module(follower, import->module);
        const Module *module = module_named(follower, import->module);
        while (!import->aliases.count && module->parent)
            module = module->parent;
        if (!follower->raised)
            bind_name(follower, import->aliases.count ? import->aliases.items[0] : module->name,
                      module->file.kind || module->component ? module->value : value_unknown());
    }
}

// NOLINTEND(misc-no-recursion)
