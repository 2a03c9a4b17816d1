// LoadLibraryEx: maps every DLL, then binds their imports.
#include "loader/windows_load.h"

#include "base/fold.h"
#include "base/path.h"
#include "loader/load.h"
#include "loader/windows.h"
#include "loader/windows_search.h"

enum { LONGEST_FORWARDING = 16, MOST_MISSING_SYMBOLS = 100 };

// The symbols that a request's requester takes from its DLL.
typedef struct {
    const Request *request;
    const PeImport *import;
} Binding;

// One load in progress.
typedef struct {
    Process *process;
    Load *load;
    const DllSearch *search;
    size_t loaded_before, expanded;
    LIST(Binding) bindings;
    Map forwards; // the request that an importer makes for a forwarder's target
    size_t missing_symbols;
} Loading;

static Object *find_by_file(const Process *process, const Binary *binary) {
    EACH (object, process->loaded) {
        if ((*object)->binary == binary)
            return *object;
    }
    return NULL;
}

// A path stands for that file alone, even where a DLL of its name is loaded from elsewhere.
static Object *find_loaded(const Process *process, const char *file_name) {
    BinaryStore *store = process->setup.store;
    if (strchr(file_name, '/'))
        return path_is_absolute(file_name)
                   ? find_by_file(process,
                                  store_open(store, source_match_case(store->source, file_name)))
                   : NULL;
    const char *folded = str_fold(process->arena, file_name);
    EACH (object, process->loaded) {
        if (strings_contain((*object)->names, folded))
            return *object;
    }
    return NULL;
}

Object *windows_find(const Process *process, const char *name) {
    return name ? find_loaded(process, dll_file_name(process->arena, name)) : NULL;
}

static Object *add_module(Process *process, Load *load, const char *path, const char *name) {
    Binary *binary = path ? store_open(process->setup.store, path) : NULL;
    Object *object = load_add_object(process, load, path, binary);
    if (name)
        PUSH(process->arena, object->names, str_fold(process->arena, path_name(name)));
    return object;
}

static bool in_system_folder(const Process *process, const char *path) {
    return path_within(path, process->windows->system_folder);
}

// What Windows' own DLLs need is Windows' business.
static bool is_part_of_windows(const Process *process, const Object *object) {
    if (!object->binary || object->binary->pe->from_wine)
        return true;
    if (!in_system_folder(process, object->path))
        return false;
    DllKind kind = dll_kind(process->arena, path_name(object->path));
    return kind == DLL_KNOWN || kind == DLL_OF_WINDOWS;
}

static Refusal refusal_of(const Process *process, const char *path, const Binary *binary) {
    if (binary->file.info.kind != FILE_REGULAR)
        return REFUSAL_NOT_A_FILE;
    if (!binary->pe)
        return binary->defect == DEFECT_TOO_SHORT ? REFUSAL_DEFECT : REFUSAL_OTHER_SYSTEM;
    if (binary->defect)
        return REFUSAL_DEFECT;
    // On Arm, the system's DLLs hold code for x86-64 programs too.
    bool hybrid = binary->pe->hybrid && in_system_folder(process, path);
    return binary->machine == process->machine || hybrid ? REFUSAL_NONE : REFUSAL_OTHER_MACHINE;
}

static void map_file(Process *process, Load *load, Request *request) {
    const Binary *binary = store_open(process->setup.store, request->path);
    Refusal refusal = refusal_of(process, request->path, binary);
    if (refusal) {
        Problem *problem = load_add_problem(process, load, request, PROBLEM_UNUSABLE_FILE);
        problem->refusal = refusal;
        problem->file = binary;
        return;
    }
    request->object = find_by_file(process, binary);
    if (!request->object)
        request->object = add_module(process, load, request->path, request->path);
}

static bool is_assumed(const Process *process, const char *name) {
    EACH (assumed, process->setup.assumed) {
        if (str_equal_folded(process->arena, *assumed, name))
            return true;
    }
    return !process->windows->system_folder && dll_kind(process->arena, name) == DLL_CXX_RUNTIME;
}

static void search(Process *process, Load *load, Request *request) {
    Place place = dll_search_first(process, request->search, request->name);
    if (process->steps > PROCESS_MOST_STEPS || process->loaded.count >= PROCESS_MOST_OBJECTS) {
        load_add_problem(process, load, request, PROBLEM_TOO_MANY_FILES);
        return;
    }
    if (place.state != PLACE_FOUND && is_assumed(process, request->name))
        place = (Place){.via = VIA_ASSUMED};
    request->via = place.via;
    request->path = place.path;
    if (place.path)
        map_file(process, load, request);
    else if (place.via)
        request->object = add_module(process, load, NULL, request->name);
    else
        load_add_problem(process, load, request, PROBLEM_NOT_FOUND);
}

// `wanted` holds the name, the requester and the search.
static Request *resolve(Loading *loading, Request wanted) {
    Process *process = loading->process;
    Request *request = arena_copy(process->arena, &wanted, sizeof wanted);
    request->name = dll_file_name(process->arena, wanted.name);
    PUSH(process->arena, loading->load->requests, request);
    if (++process->steps <= PROCESS_MOST_STEPS)
        request->object = find_loaded(process, request->name);
    if (request->object) {
        request->via = VIA_LOADED;
        request->path = request->object->path;
    } else {
        search(process, loading->load, request);
    }
    if (request->object && !request->object->request && request->object != process->program)
        request->object->request = request;
    return request;
}

static Request *resolve_import(Loading *loading, Request wanted, const PeImport *import) {
    wanted.name = import->library;
    Request *request = resolve(loading, wanted);
    PUSH(loading->process->arena, loading->bindings, (Binding){request, import});
    return request;
}

static void expand(Loading *loading, Object *object) {
    Process *process = loading->process;
    object->expanded = true;
    if (is_part_of_windows(process, object))
        return;
    const Pe *pe = object->binary->pe;
    // A program that is loaded as a library does not get its imports.
    if (!pe->is_dll && object != process->program)
        return;
    int own_flags = pe->dependent_load_flags & OPEN_SEARCH_FLAGS;
    Request wanted = {.requester = object,
                      .search = own_flags ? dll_search_for(process, object->origin, own_flags)
                                          : loading->search};
    EACH (import, pe->imports) {
        if (load_gave_up(loading->load))
            return;
        Request *request = resolve_import(loading, wanted, import);
        PUSH(process->arena, object->needs, request);
    }
}

static void expand_added(Loading *loading) {
    while (loading->expanded < loading->load->added.count)
        expand(loading, loading->load->added.items[loading->expanded++]);
}

// A forwarder reads "library.name" or "library.#ordinal". NULL for one that does not.
static const Request *follow(Loading *loading, const Request *from, const char *forwarder,
                             PeSymbol *symbol) {
    Arena *arena = loading->process->arena;
    const char *dot = strrchr(forwarder, '.');
    if (!dot || dot == forwarder)
        return NULL;
    *symbol = dot[1] == '#' ? (PeSymbol){.number = (uint16_t)version_parse(dot + 2).part[0]}
                            : (PeSymbol){.name = dot + 1};
    const char *name = str_slice(arena, forwarder, (size_t)(dot - forwarder));
    const char *key = str_format(arena, "%p %s", (void *)from->requester, name);
    Request *request = map_get(&loading->forwards, key);
    if (!request) {
        request = resolve(loading, (Request){.name = name,
                                             .requester = from->requester,
                                             .delayed = from->delayed,
                                             .forwarder = from->object,
                                             .search = from->search});
        map_put(arena, &loading->forwards, key, request);
        expand_added(loading);
    }
    return request;
}

static void bind_symbol(Loading *loading, const Request *request, PeSymbol symbol) {
    Process *process = loading->process;
    for (int hops = 0; hops < LONGEST_FORWARDING; hops++) {
        const Object *object = request->object;
        // Wine makes up a stub for whatever its own DLLs lack.
        if (!object || !object->binary || object->binary->pe->from_wine)
            return;
        PeExport found = pe_find_export(object->binary->pe, symbol);
        if (found.address && (!found.forwarder || is_part_of_windows(process, object)))
            return;
        process->steps += found.address != 0;
        if (process->steps > PROCESS_MOST_STEPS) {
            load_add_problem(process, loading->load, request, PROBLEM_TOO_MANY_FILES);
            return;
        }
        const Request *next =
            found.address ? follow(loading, request, found.forwarder, &symbol) : NULL;
        if (!next)
            break;
        request = next;
    }
    loading->missing_symbols++;
    load_add_problem(process, loading->load, request, PROBLEM_SYMBOL_MISSING)->symbol =
        pe_symbol_text(process->arena, symbol);
}

// Following a forwarder can load more DLLs, so both lists grow meanwhile.
static Load *finish(Loading *loading, int flags) {
    Load *load = loading->load;
    expand_added(loading);
    for (size_t i = 0; i < loading->bindings.count; i++) {
        Binding binding = loading->bindings.items[i];
        size_t most = loading->missing_symbols + MOST_MISSING_SYMBOLS;
        EACH (symbol, binding.import->symbols) {
            if (loading->missing_symbols == most || load_gave_up(load))
                break;
            bind_symbol(loading, binding.request, *symbol);
        }
    }
    load_conclude(load);
    if (!load->succeeds && !(flags & OPEN_KEEP))
        loading->process->loaded.count = loading->loaded_before;
    return load;
}

static Loading begin(Process *process, Load *load, const char *dll_folder, int flags) {
    return (Loading){.process = process,
                     .load = load ? load : NEW(process->arena, Load),
                     .search = dll_search_for(process, dll_folder, flags),
                     .loaded_before = process->loaded.count};
}

static Windows *describe_windows(const Source *source, Strings variables) {
    Arena *arena = source->arena;
    Windows *windows = NEW(arena, Windows);
    windows->path = windows_searched_path(source, variables);
    windows->system_folder = windows_system_folder(source, variables);
    if (windows->system_folder) {
        windows->folder = path_parent(arena, windows->system_folder);
        const char *kernel = path_join(arena, windows->system_folder, "kernel32.dll");
        windows->has_own_dlls = source_is_file(source, source_match_case(source, kernel));
    }
    return windows;
}

Process *windows_start(LoaderSetup setup, uint16_t machine, const char *program) {
    Arena *arena = setup.store->source->arena;
    Process *process = NEW(arena, Process);
    *process = (Process){.arena = arena,
                         .setup = setup,
                         .machine = machine,
                         .windows = describe_windows(setup.store->source, setup.variables),
                         .startup = NEW(arena, Load)};
    process->program = add_module(process, process->startup, program, program);
    Loading loading = begin(process, process->startup, NULL, 0);
    finish(&loading, OPEN_KEEP);
    return process;
}

Process *process_start_blank_windows(LoaderSetup setup, uint16_t machine, const char *folder) {
    Process *process = windows_start(setup, machine, NULL);
    process->program->origin = folder;
    return process;
}

Load *windows_open(Process *process, Object *caller, const char *name, int flags) {
    Arena *arena = process->arena;
    const char *path = dll_file_name(arena, name);
    const char *folder = path_is_absolute(path)
                             ? source_match_case(process->setup.store->source,
                                                 path_normalize(arena, path_parent(arena, path)))
                             : NULL;
    Loading loading = begin(process, NULL, folder, flags);
    Request *root = resolve(&loading, (Request){.name = name,
                                                .requester = caller ? caller : process->program,
                                                .search = loading.search});
    PUSH(arena, loading.load->roots, root);
    return finish(&loading, flags);
}

Load *process_open_delayed(Process *process, Object *object, const char *only, int flags) {
    Loading loading = begin(process, NULL, NULL, 0);
    Load *load = loading.load;
    PeImports imports =
        is_part_of_windows(process, object) ? (PeImports){0} : object->binary->pe->delay_imports;
    Request wanted = {.requester = object, .delayed = true, .search = loading.search};
    EACH (import, imports) {
        if (load_gave_up(load) ||
            (only && !str_equal_folded(process->arena, import->library, only)))
            continue;
        Request *root = resolve_import(&loading, wanted, import);
        PUSH(process->arena, load->roots, root);
    }
    finish(&loading, flags);
    EACH (problem, load->problems)
        problem->fatal &= !(flags & OPEN_LAZY);
    load_conclude(load);
    return load;
}
