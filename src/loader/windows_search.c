#include "loader/windows_search.h"

#include "base/fold.h"
#include "base/path.h"
#include "loader/windows.h"

typedef struct {
    Via via;
    const char *path; // NULL for a system folder that is not at hand
} DllFolder;

struct DllSearch {
    LIST(DllFolder) folders;
};

static void add(Process *process, DllSearch *search, Via via, const char *path) {
    if (via == VIA_SYSTEM || !str_empty(path))
        PUSH(process->arena, search->folders, (DllFolder){via, path});
}

// Microsoft leaves the order of added folders open. Wine tries the latest first.
static void add_chosen_folders(Process *process, DllSearch *search, const char *dll_folder,
                               int flags) {
    const Windows *windows = process->windows;
    if (flags & OPEN_DEFAULT_FOLDERS)
        flags |= OPEN_PROGRAM_FOLDER | OPEN_ADDED_FOLDERS | OPEN_SYSTEM_FOLDER;
    if (flags & OPEN_DLL_FOLDER)
        add(process, search, VIA_DLL_FOLDER, dll_folder);
    if (flags & OPEN_PROGRAM_FOLDER)
        add(process, search, VIA_PROGRAM_FOLDER, process->program->origin);
    if (flags & OPEN_ADDED_FOLDERS) {
        for (size_t i = windows->added_folders.count; i-- > 0;)
            add(process, search, VIA_ADDED_FOLDER, windows->added_folders.items[i]);
        add(process, search, VIA_ADDED_FOLDER, windows->set_folder);
    }
    if (flags & OPEN_SYSTEM_FOLDER)
        add(process, search, VIA_SYSTEM, windows->system_folder);
}

// `dll_folder` takes the place of the program's.
static void add_standard_folders(Process *process, DllSearch *search, const char *dll_folder) {
    const Windows *windows = process->windows;
    const Source *source = process->setup.store->source;
    add(process, search, dll_folder ? VIA_DLL_FOLDER : VIA_PROGRAM_FOLDER,
        dll_folder ? dll_folder : process->program->origin);
    add(process, search, VIA_ADDED_FOLDER, windows->set_folder);
    add(process, search, VIA_SYSTEM, windows->system_folder);
    if (windows->folder) {
        add(process, search, VIA_SYSTEM,
            source_match_case(source, path_join(process->arena, windows->folder, "System")));
        add(process, search, VIA_SYSTEM, windows->folder);
    }
    if (!windows->set_folder)
        add(process, search, VIA_CURRENT_FOLDER, source->cwd);
    EACH (folder, windows->path)
        add(process, search, VIA_PATH_VARIABLE, *folder);
}

const DllSearch *dll_search_for(Process *process, const char *dll_folder, int flags) {
    DllSearch *search = NEW(process->arena, DllSearch);
    bool altered = flags & OPEN_ALTERED_PATH;
    int defaults = process->windows->default_flags;
    if (flags & OPEN_SEARCH_FLAGS)
        add_chosen_folders(process, search, dll_folder, flags);
    else if (defaults)
        add_chosen_folders(process, search, dll_folder, defaults | (altered ? OPEN_DLL_FOLDER : 0));
    else
        add_standard_folders(process, search, altered ? dll_folder : NULL);
    return search;
}

const char *dll_file_name(Arena *arena, const char *name) {
    name = str_replace(arena, name, "\\", "/");
    if (str_ends(name, "."))
        return str_slice(arena, name, strlen(name) - 1);
    return strchr(path_name(name), '.') ? name : str_format(arena, "%s.dll", name);
}

// A folder's names by their lower-case forms.
static const Map *listing_of(Process *process, const char *folder) {
    Arena *arena = process->arena;
    Map *listing = map_get(&process->windows->listings, folder);
    if (!listing) {
        listing = NEW(arena, Map);
        Strings names = source_list(process->setup.store->source, folder);
        for (size_t i = names.count; i-- > 0;)
            map_put(arena, listing, str_fold(arena, names.items[i]), (void *)names.items[i]);
        map_put(arena, &process->windows->listings, folder, listing);
    }
    return listing;
}

static PlaceState state_of(BinaryStore *store, const char *path) {
    const Binary *binary = store_open(store, path);
    switch (binary->file.info.kind) {
    case FILE_ABSENT:
    case FILE_UNREADABLE:
        return source_link_text(store->source, path) ? PLACE_BROKEN_LINK : PLACE_EMPTY;
    case FILE_DENIED:
        return PLACE_DENIED;
    case FILE_LINK_LOOP:
        return PLACE_LINK_LOOP;
    default:
        return binary->pe && binary->defect == DEFECT_32_BIT ? PLACE_OTHER_MACHINE : PLACE_FOUND;
    }
}

static Place look_in(Process *process, DllFolder folder, const char *name) {
    Arena *arena = process->arena;
    BinaryStore *store = process->setup.store;
    Place place = {.via = folder.via, .path = path_join(arena, folder.path, name)};
    if (strchr(name, '/')) {
        place.path = source_match_case(store->source, path_normalize(arena, place.path));
    } else if (!source_has_drives(store->source)) {
        const char *spelled = map_get(listing_of(process, folder.path), str_fold(arena, name));
        if (!spelled)
            return place;
        if (!source_exists(store->source, place.path))
            place.path = path_join(arena, folder.path, spelled);
    }
    place.state = state_of(store, place.path);
    return place;
}

// The folders that count for this name: a path and a KnownDLL have only one.
static DllSearch folders_for(Process *process, const DllSearch *search, const char *name,
                             DllKind kind) {
    DllSearch one = {0};
    if (path_is_absolute(name))
        PUSH(process->arena, one.folders, (DllFolder){VIA_PATH, ""});
    else if (kind == DLL_API_SET)
        PUSH(process->arena, one.folders, (DllFolder){VIA_API_SET, NULL});
    else if (kind == DLL_KNOWN)
        PUSH(process->arena, one.folders,
             (DllFolder){VIA_KNOWN_DLL, process->windows->system_folder});
    return one.folders.count ? one : *search;
}

static bool is_taken_on_trust(const Windows *windows, DllKind kind, Via via) {
    return via == VIA_API_SET || via == VIA_KNOWN_DLL ||
           (via == VIA_SYSTEM && kind == DLL_OF_WINDOWS && !windows->has_own_dlls);
}

// Stops at the first find unless there is a list for `all` places.
static Place run(Process *process, const DllSearch *search, const char *name, Places *all) {
    size_t *steps = all ? &process->listing_steps : &process->steps;
    DllKind kind = strchr(name, '/') ? DLL_OTHER : dll_kind(process->arena, name);
    DllSearch chosen = folders_for(process, search, name, kind);
    Place passed_over = {0};
    EACH (folder, chosen.folders) {
        if (++*steps > PROCESS_MOST_STEPS)
            break;
        Place place = folder->path ? look_in(process, *folder, name) : (Place){0};
        if (all && place.path)
            PUSH(process->arena, *all, place);
        else if (place.state == PLACE_FOUND)
            return place;
        else if (!all && is_taken_on_trust(process->windows, kind, folder->via))
            return (Place){.via = folder->via, .state = PLACE_FOUND};
        else if (place.state == PLACE_OTHER_MACHINE && !passed_over.path)
            passed_over = place;
    }
    return passed_over;
}

Place dll_search_first(Process *process, const DllSearch *search, const char *name) {
    return run(process, search, name, NULL);
}

Places dll_search_all(Process *process, const DllSearch *search, const char *name) {
    Places places = {0};
    run(process, search, name, &places);
    return places;
}
