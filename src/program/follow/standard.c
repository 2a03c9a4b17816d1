// The parts of the standard library that bear on what a program imports and loads.
#include "base/path.h"
#include "base/variables.h"
#include "machine/places.h"
#include "program/follow/follower.h"

#include <string.h>

enum { MOST_ADDED_FOLDERS = 200 };

static Value SOME_OBJECT = {VALUE_OBJECT};

typedef Value *Model(Follower *follower, const CallArguments *arguments);

// `words` has a space before and after each.
static bool is_among(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at + 1, word));) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

Value *standard_module(Follower *follower, const char *name) {
    static const char MODELLED[] =
        " os sys platform importlib ctypes pathlib site sysconfig glob runpy subprocess ";
    return is_among(MODELLED, str_until(follower->arena, name, "."))
               ? value_named(follower->arena, name, NULL)
               : value_unknown();
}

Value *standard_builtin(Follower *follower, const char *name) {
    static const char MODELLED[] = " str bool list tuple sorted set frozenset dict all any hasattr "
                                   "getattr __import__ exec exit quit ";
    return is_among(MODELLED, name) ? value_named(follower->arena, keep_name(follower, name), NULL)
                                    : value_unknown();
}

static Value *version_info(Follower *follower) {
    Arena *arena = follower->arena;
    Value *info = value_new(arena, (Value){VALUE_SEQUENCE});
    for (int i = 0; i < 5; i++)
        PUSH(arena, info->items,
             i < 2 ? value_new(arena, (Value){VALUE_NUMBER,
                                              .number = follower->survey->python->version.part[i]})
                   : value_unknown());
    return info;
}

// Attributes, and functions without arguments, that only the system decides.
static const char *fact_of_system(const Follower *follower, const char *name) {
    static const struct {
        const char *name, *on_linux, *on_windows;
    } FACTS[] = {{"sys.platform", "linux", "win32"},
                 {"os.name", "posix", "nt"},
                 {"os.sep", "/", "\\"},
                 {"os.pathsep", ":", ";"},
                 {"os.path.sep", "/", "\\"},
                 {"os.pardir", "..", ".."},
                 {"sys.implementation.name", "cpython", "cpython"},
                 {"platform.system()", "Linux", "Windows"},
                 {"platform.python_implementation()", "CPython", "CPython"}};
    for (size_t i = 0; i < COUNT_OF(FACTS); i++) {
        if (str_equal(name, FACTS[i].name))
            return follower->survey->windows ? FACTS[i].on_windows : FACTS[i].on_linux;
    }
    return str_equal(name, "sys.prefix") || str_equal(name, "sys.exec_prefix")
               ? follower->survey->python->prefix
           : str_equal(name, "os.getcwd()") || str_equal(name, "pathlib.Path.cwd()")
               ? follower->survey->source->cwd
               : NULL;
}

Value *standard_attribute(Follower *follower, const char *owner, const char *name) {
    enum { LONGEST_NAME = 60 };
    if (strlen(owner) > LONGEST_NAME)
        return value_unknown();
    const char *whole =
        keep_name(follower, str_format(follower->now.frame->code->arena, "%s.%s", owner, name));
    const char *fact = fact_of_system(follower, whole);
    if (fact)
        return value_text(follower->arena, fact);
    return str_equal(whole, "sys.version_info") ? version_info(follower)
                                                : value_named(follower->arena, whole, NULL);
}

void note_rewiring(Follower *follower) {
    follower->rewired |= on_users_behalf(follower);
    follower->now.frame->code->module->library->rewires = true;
}

void note_unknown_path(Follower *follower) {
    note_rewiring(follower);
    follower->now.frame->code->module->library->changes_path = true;
}

// The user's own switches are meant to change from run to run, so both sides of those are read.
static Value *read_variable(Follower *follower, const char *name, Value *otherwise) {
    Value *value = name ? map_get(&follower->variables, name) : value_unknown();
    if (value)
        return value;
    const char *text = variable(follower->survey->variables, name);
    value = text ? value_text(follower->arena, text) : otherwise;
    bool names_place = str_ends(name, "PATH") || str_ends(name, "HOME") || str_ends(name, "PREFIX");
    return in_own_code(follower) && !names_place ? value_blurred(follower->arena, value) : value;
}

static void set_variable(Follower *follower, const char *name, Value *value) {
    if (!name)
        return;
    bool possible = follower->now.mood.doubts & DOUBT_POSSIBLE;
    map_put(follower->arena, &follower->variables, name,
            possible ? value_blurred(follower->arena, value) : value);
    if (in_own_code(follower))
        record_step(follower, (Step){STEP_SET, .value = text_in(value)}, HOP_SETS, name);
}

static const char *text_argument(const CallArguments *arguments, const char *keyword,
                                 size_t position) {
    return text_in(argument(arguments, keyword, position));
}

static Value *or_unknown(Value *value) {
    return value ? value : value_unknown();
}

static Value *get_variable(Follower *follower, const CallArguments *arguments) {
    Value *otherwise = argument(arguments, "default", 1);
    return read_variable(follower, text_argument(arguments, "key", 0),
                         otherwise ? otherwise : value_none());
}

static Value *put_variable(Follower *follower, const CallArguments *arguments) {
    set_variable(follower, text_argument(arguments, NULL, 0),
                 or_unknown(argument(arguments, NULL, 1)));
    return value_none();
}

static Value *drop_variable(Follower *follower, const CallArguments *arguments) {
    set_variable(follower, text_argument(arguments, NULL, 0), value_unknown());
    return value_unknown();
}

static Value *default_variable(Follower *follower, const CallArguments *arguments) {
    const char *name = text_argument(arguments, NULL, 0);
    if (name && !map_get(&follower->variables, name) &&
        !variable(follower->survey->variables, name))
        put_variable(follower, arguments);
    return value_unknown();
}

static Value *update_variables(Follower *follower, const CallArguments *arguments) {
    const Value *table = or_unknown(argument(arguments, NULL, 0));
    for (size_t i = 0; table->kind == VALUE_TABLE && i < table->items.count; i += 2)
        set_variable(follower, text_in(table->items.items[i]), table->items.items[i + 1]);
    for (size_t i = 0; i < arguments->keywords.count; i++)
        set_variable(follower, keep_name(follower, arguments->keywords.items[i]),
                     arguments->of_keywords.items[i]);
    return value_none();
}

Value *standard_item(Follower *follower, const Value *object, const Value *key) {
    if (is_named(object, "os.environ"))
        return read_variable(follower, text_in(key), value_unknown());
    if (object->inner) // a part of what a library gave is still the library's
        return value_named(follower->arena, object->name, value_unknown());
    const Module *module = is_named(object, "sys.modules") && text_in(key)
                               ? map_get(&follower->modules, key->text)
                               : NULL;
    return module && module->started ? module->value : value_unknown();
}

Truth standard_holds(Follower *follower, const Value *object, const Value *key) {
    if (is_named(object, "sys.path"))
        return TRUTH_NO; // so that `if folder not in sys.path` adds it for certain
    if (!is_named(object, "os.environ"))
        return standard_item(follower, object, key)->kind == VALUE_MODULE ? TRUTH_YES
                                                                          : TRUTH_UNDECIDED;
    return value_compare("is not", read_variable(follower, text_in(key), value_none()),
                         value_none());
}

void standard_store(Follower *follower, const Value *object, const Value *key, Value *value) {
    Module *current = follower->now.frame->code->module;
    if (is_named(object, "os.environ"))
        set_variable(follower, text_in(key), value);
    else if (is_named(object, "sys.modules") && str_equal(text_in(key), current->name))
        current->replaced = true;
    else if (is_named(object, "sys.modules") && text_in(key))
        module_named(follower, key->text)->provided = true;
    else if (is_named(object, "sys.modules"))
        note_rewiring(follower);
    else if (is_named(object, "sys.path"))
        note_unknown_path(follower);
}

static const char *as_path(Follower *follower, const char *text) {
    const Survey *survey = follower->survey;
    text = text && survey->windows && strchr(text, ':')
               ? places_path(survey->source, survey->variables, text, true)
           : text && survey->windows ? path_from_windows(follower->arena, text)
                                     : text;
    return text ? source_tidy_path(survey->source, text) : NULL;
}

// A library often takes its folder off again, so that goes last, where it hides nothing.
static void add_to_path(Follower *follower, const Value *value, bool first) {
    Arena *arena = follower->arena;
    const char *folder = as_path(follower, text_in(value));
    Strings *list = first && in_own_code(follower) ? &follower->path_first : &follower->path_last;
    if (!folder || list->count > MOST_ADDED_FOLDERS) {
        note_unknown_path(follower);
    } else if (!strings_contain(*list, folder)) {
        PUSH(arena, *list, folder);
        if (list == &follower->path_first) {
            memmove((void *)(list->items + 1), (const void *)list->items,
                    (list->count - 1) * sizeof *list->items);
            list->items[0] = folder;
        }
    }
}

static Value *insert_folder(Follower *follower, const CallArguments *arguments) {
    add_to_path(follower, argument(arguments, NULL, 1), true);
    return value_none();
}

static Value *append_folder(Follower *follower, const CallArguments *arguments) {
    add_to_path(follower, argument(arguments, NULL, 0), false);
    return value_none();
}

static Value *rewire(Follower *follower, const CallArguments *arguments) {
    (void)arguments;
    note_rewiring(follower);
    return value_none();
}

static Value *change_path(Follower *follower, const CallArguments *arguments) {
    (void)arguments;
    note_unknown_path(follower);
    return value_none();
}

static bool says_install(const Value *word) {
    return str_equal(text_in(word), "install") || str_contains(text_in(word), " install ");
}

// A program may install what it imports next.
static Value *run_command(Follower *follower, const CallArguments *arguments) {
    const Value *command = or_unknown(argument(arguments, "args", 0));
    bool installs = says_install(command);
    for (size_t i = 0; command->kind == VALUE_SEQUENCE && i < command->items.count; i++)
        installs |= says_install(command->items.items[i]);
    if (installs && in_own_code(follower))
        note_unknown_path(follower);
    return value_unknown();
}

static const char *dynamic_name(Follower *follower, const CallArguments *arguments) {
    const char *name = text_argument(arguments, "name", 0),
               *package = text_argument(arguments, "package", 1);
    size_t dots = name ? strspn(name, ".") : 0;
    if (str_empty(name) || (dots && !package))
        return NULL;
    return import_absolute_name(follower->arena, package, (int)dots, name + dots);
}

// OpenCV's package imports its own name again, with its folder first on the path.
static Module *import_dynamically(Follower *follower, const CallArguments *arguments) {
    const char *name = dynamic_name(follower, arguments);
    const Value *choices = or_unknown(argument(arguments, "name", 0));
    for (size_t i = 0;
         choices->kind == VALUE_EITHER && in_own_code(follower) && i < choices->items.count; i++) {
        Mood before = enter_branch(follower);
        const char *one = text_in(choices->items.items[i]);
        if (!str_empty(one) && *one != '.')
            import_module(follower, one);
        leave_branch(follower, before);
    }
    if (!name) {
        record_unfollowed(follower, MSG_NOT_FOLLOWED_NAME, HOP_CALLS, follower->now.frame->callee);
        return NULL;
    }
    const Module *inner = str_equal(name, follower->now.module->name)
                              ? submodule_of(follower, follower->now.module, name)
                              : NULL;
    return import_module(follower,
                         inner && inner->file.kind == MODULE_COMPILED ? inner->name : name);
}

static Value *import_by_name(Follower *follower, const CallArguments *arguments) {
    const Module *module = import_dynamically(follower, arguments);
    return module ? module->value : value_unknown();
}

static Value *import_as_builtin(Follower *follower, const CallArguments *arguments) {
    const Module *module = import_dynamically(follower, arguments);
    while (module && module->parent && !argument(arguments, "fromlist", 3))
        module = module->parent;
    return module ? module->value : value_unknown();
}

static Value *find_spec(Follower *follower, const CallArguments *arguments) {

    const char *name = dynamic_name(follower, arguments);
    const Module *module = name ? module_named(follower, name) : NULL;
    if (module && module->parent && !import_module(follower, module->parent->name))
        return value_unknown();
    if (module && module->file.path)
        return &SOME_OBJECT;
    return !module || module->file.kind || module->provided || follower->rewired ? value_unknown()
                                                                                 : value_none();
}

static Value *package_version(Follower *follower, const CallArguments *arguments) {
    const char *name = text_argument(arguments, NULL, 0);
    const Package *package = name ? package_named(follower->survey->python->packages,
                                                  package_normal_name(follower->arena, name))
                                  : NULL;
    if (name && !package)
        follower->raised = "PackageNotFoundError";
    return value_text(follower->arena, package ? package->version : NULL);
}

static Value *package_record(Follower *follower, const CallArguments *arguments) {
    return text_in(package_version(follower, arguments)) ? &SOME_OBJECT : value_unknown();
}

// A library's own loads are its recipe's business, or else may fail unnoticed.
static Value *open_library(Follower *follower, const CallArguments *arguments) {
    const Value *name = or_unknown(argument(arguments, "name", 0)),
                *mode = or_unknown(argument(arguments, "mode", 1));
    const char *text = text_in(name);
    if (text && strpbrk(text, "/\\"))
        text = as_path(follower, text);
    if (!text && name->kind != VALUE_NONE)
        record_unfollowed(follower, MSG_NOT_FOLLOWED_NAME, HOP_CALLS, follower->now.frame->callee);
    if (!str_empty(text) && !follower->now.frame->code->module->component)
        record_step(follower,
                    (Step){STEP_OPEN,
                           .global = mode->kind == VALUE_NAMED && str_ends(mode->name, "GLOBAL")},
                    HOP_OPENS, text);
    return value_unknown();
}

static Value *add_dll_folder(Follower *follower, const CallArguments *arguments) {
    const char *folder = as_path(follower, text_argument(arguments, "path", 0));
    if (!follower->survey->windows)
        follower->raised = follower->catching || in_own_code(follower) ? "AttributeError" : NULL;
    else if (!folder)
        record_unfollowed(follower, MSG_NOT_FOLLOWED_NAME, HOP_CALLS, follower->now.frame->callee);
    else if (!follower->now.frame->code->module->component)
        record_step(follower, (Step){STEP_DLL_FOLDER}, HOP_OPENS, folder);
    return value_unknown();
}

static Value *run_other_code(Follower *follower, const CallArguments *arguments) {
    (void)arguments;
    record_unfollowed(follower, MSG_NOT_FOLLOWED_CODE, HOP_CALLS, follower->now.frame->callee);
    return value_unknown();
}

static Value *leave(Follower *follower, const CallArguments *arguments) {
    const Value *status = argument(arguments, NULL, 0);
    follower->exit_fails = status && value_truth(status) == TRUTH_YES && is_data(status);
    follower->raised = "SystemExit";
    return value_unknown();
}

static Value *same_text(Follower *follower, const CallArguments *arguments) {
    (void)follower;
    Value *value = or_unknown(argument(arguments, NULL, 0));
    return value->kind == VALUE_TEXT || value->kind == VALUE_EITHER ? value : value_unknown();
}

static Value *same_items(Follower *follower, const CallArguments *arguments) {
    Value *value = or_unknown(argument(arguments, NULL, 0));
    if (value->kind != VALUE_SEQUENCE)
        return value_unknown();
    Value *copy = value_new(follower->arena, *value);
    copy->items.capacity = copy->items.count;
    return copy;
}

static Value *table_of_keywords(Follower *follower, const CallArguments *arguments) {
    Arena *arena = follower->arena;
    Value *table =
        value_new(arena, (Value){VALUE_TABLE, arguments->spread || arguments->positional.count ||
                                                  !arguments->keywords.count});
    for (size_t i = 0; i < arguments->keywords.count; i++) {
        PUSH(arena, table->items,
             value_text(arena, keep_name(follower, arguments->keywords.items[i])));
        PUSH(arena, table->items, arguments->of_keywords.items[i]);
    }
    return table;
}

static Value *truth_of_argument(Follower *follower, const CallArguments *arguments) {
    (void)follower;
    return value_of_truth(value_truth(or_unknown(argument(arguments, NULL, 0))));
}

// `decisive` is the truth of which one item settles the answer.
static Value *truth_of_items(const CallArguments *arguments, Truth decisive) {
    const Value *items = or_unknown(argument(arguments, NULL, 0));
    bool undecided = items->kind != VALUE_SEQUENCE || items->open;
    for (size_t i = 0; items->kind == VALUE_SEQUENCE && i < items->items.count; i++) {
        Truth truth = value_truth(items->items.items[i]);
        if (truth == decisive)
            return value_of_truth(decisive);
        undecided |= truth == TRUTH_UNDECIDED;
    }
    return value_of_truth(undecided ? TRUTH_UNDECIDED : truth_not(decisive));
}

static Value *all_true(Follower *follower, const CallArguments *arguments) {
    (void)follower;
    return truth_of_items(arguments, TRUTH_NO);
}

static Value *any_true(Follower *follower, const CallArguments *arguments) {
    (void)follower;
    return truth_of_items(arguments, TRUTH_YES);
}

static Value *has_attribute(Follower *follower, const CallArguments *arguments) {
    const Value *object = or_unknown(argument(arguments, NULL, 0));
    const char *name = text_argument(arguments, NULL, 1);
    if (is_named(object, "os") && str_equal(name, "add_dll_directory"))
        return value_of_truth(follower->survey->windows ? TRUTH_YES : TRUTH_NO);
    bool bound =
        name && object->kind == VALUE_MODULE && map_get(&object->module->scope.names, name);
    return value_of_truth(bound ? TRUTH_YES : TRUTH_UNDECIDED);
}

static Value *get_attribute(Follower *follower, const CallArguments *arguments) {
    const char *name = text_argument(arguments, NULL, 1);
    return name ? attribute_of(follower, or_unknown(argument(arguments, NULL, 0)), name)
                : value_unknown();
}

static Value *join_paths(Follower *follower, const CallArguments *arguments) {
    Value *path = arguments->spread ? NULL : argument(arguments, NULL, 0);
    for (size_t i = 1; path && i < arguments->positional.count; i++)
        path = data_operation(follower, "/", path, arguments->positional.items[i]);
    return text_in(path) ? path : value_unknown();
}

static Value *parent_path(Follower *follower, const CallArguments *arguments) {
    return data_attribute(follower, or_unknown(argument(arguments, NULL, 0)), "parent");
}

static Value *absolute_path(Follower *follower, const CallArguments *arguments) {
    return value_text(follower->arena, as_path(follower, text_argument(arguments, NULL, 0)));
}

// What is absent now may be made by the program itself.
static Value *path_exists(Follower *follower, const CallArguments *arguments) {
    const char *path = as_path(follower, text_argument(arguments, NULL, 0));
    return value_of_truth(path && source_exists(follower->survey->source, path) ? TRUTH_YES
                                                                                : TRUTH_UNDECIDED);
}

static Value *matching_paths(Follower *follower, const CallArguments *arguments) {
    Arena *arena = follower->arena;
    const char *pattern = in_own_code(follower) ? text_argument(arguments, NULL, 0) : NULL;
    if (!pattern ||
        (!strstr(pattern, ".so") && !strstr(pattern, ".dll") && !strstr(pattern, "nvidia")) ||
        strpbrk(pattern, "?[") || strstr(pattern, "**") || !(pattern = as_path(follower, pattern)))
        return value_unknown();
    // source_glob takes one '*' in a name, and "*.so*" has two.
    const char *star = strchr(path_name(pattern), '*'), *more = star ? strchr(star + 1, '*') : NULL;
    if (more && more[1])
        return value_unknown();
    const char *middle = more ? str_until(arena, star + 1, "*") : "";
    pattern = more ? str_slice(arena, pattern, (size_t)(star + 1 - pattern)) : pattern;
    size_t root = path_root_length(pattern);
    Strings found = source_glob(follower->survey->source, str_slice(arena, pattern, root),
                                pattern + root),
            paths = {0};
    EACH (path, found) {
        if (strstr(path_name(*path), middle))
            PUSH(arena, paths, *path);
    }
    return value_of_texts(arena, paths);
}

static Value *site_folders(Follower *follower, const CallArguments *arguments) {
    (void)arguments;
    const Python *python = follower->survey->python;
    Strings folders = python->windows ? strings_of(follower->arena, python->prefix) : (Strings){0};
    PUSH(follower->arena, folders, python->install_folder);
    return value_of_texts(follower->arena, folders);
}

static Value *install_path(Follower *follower, const CallArguments *arguments) {
    const char *name = text_argument(arguments, "name", 0);
    bool is_site = str_equal(name, "purelib") || str_equal(name, "platlib");
    return value_text(follower->arena, is_site ? follower->survey->python->install_folder : NULL);
}

static Value *install_paths(Follower *follower, const CallArguments *arguments) {
    (void)arguments;
    const char *site = follower->survey->python->install_folder;
    Value *table = value_of_texts(
        follower->arena, (Strings){(const char *[]){"purelib", site, "platlib", site}, 4, 4});
    table->kind = VALUE_TABLE;
    return table;
}

Value *standard_call(Follower *follower, const char *name, const CallArguments *arguments) {
    static const struct {
        const char *names;
        Model *model;
    } MODELS[] = {
        {" os.environ.get os.getenv ", get_variable},
        {" os.putenv ", put_variable},
        {" os.environ.pop os.unsetenv ", drop_variable},
        {" os.environ.setdefault ", default_variable},
        {" os.environ.update ", update_variables},
        {" sys.path.insert ", insert_folder},
        {" sys.path.append site.addsitedir ", append_folder},
        {" sys.path.extend sys.meta_path.append sys.meta_path.insert ", change_path},
        {" sys.modules.update sys.modules.setdefault ", rewire},
        {" os.system subprocess.run subprocess.call subprocess.check_call subprocess.check_output ",
         run_command},
        {" importlib.import_module ", import_by_name},
        {" __import__ importlib.__import__ ", import_as_builtin},
        {" importlib.util.find_spec ", find_spec},
        {" importlib.metadata.version ", package_version},
        {" importlib.metadata.metadata importlib.metadata.distribution ", package_record},
        {" ctypes.CDLL ctypes.WinDLL ctypes.cdll.LoadLibrary ctypes.windll.LoadLibrary ",
         open_library},
        {" os.add_dll_directory ", add_dll_folder},
        {" exec runpy.run_path runpy.run_module importlib.util.spec_from_file_location "
         "importlib.machinery.SourceFileLoader os.execv os.execve os.execvp os.execvpe os.execl "
         "os.execle os.execlp ",
         run_other_code},
        {" sys.exit exit quit os._exit ", leave},
        {" str os.fspath ", same_text},
        {" list tuple sorted set frozenset ", same_items},
        {" dict ", table_of_keywords},
        {" bool ", truth_of_argument},
        {" all ", all_true},
        {" any ", any_true},
        {" hasattr ", has_attribute},
        {" getattr ", get_attribute},
        {" os.path.join pathlib.Path ", join_paths},
        {" os.path.dirname ", parent_path},
        {" os.path.abspath os.path.realpath os.path.normpath ", absolute_path},
        {" os.path.exists os.path.isdir os.path.isfile ", path_exists},
        {" glob.glob ", matching_paths},
        {" site.getsitepackages ", site_folders},
        {" sysconfig.get_path ", install_path},
        {" sysconfig.get_paths ", install_paths},
    };
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        if (is_among(MODELS[i].names, name))
            return MODELS[i].model(follower, arguments);
    }
    const char *fact =
        fact_of_system(follower, str_format(follower->now.frame->code->arena, "%s()", name));
    return fact ? value_text(follower->arena, fact) : NULL;
}
