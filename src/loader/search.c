#include "loader/search.h"

#include "base/path.h"
#include "base/variables.h"
#include "loader/windows_search.h"

#include <ctype.h>

typedef struct {
    Process *process;
    const char *name;
    Places *all; // NULL to stop at the first find
    Place found;
} Search;

// The length of "NAME" or "{NAME}" at `text`, or 0.
static size_t token_length(const char *text, const char *name) {
    size_t length = strlen(name);
    if (*text == '{')
        return str_starts(text + 1, name) && text[length + 1] == '}' ? length + 2 : 0;
    if (!str_starts(text, name))
        return 0;
    return isalnum((unsigned char)text[length]) || text[length] == '_' ? 0 : length;
}

const char *search_expand(const Process *process, const Object *owner, const char *text) {
    if (!strchr(text, '$'))
        return text;
    const struct {
        const char *name, *value;
    } tokens[] = {{"ORIGIN", owner->origin},
                  {"LIB", process->glibc->lib},
                  {"PLATFORM", process->glibc->platform}};
    Buffer out = {0};
    while (*text) {
        size_t length = 0;
        for (size_t i = 0; *text == '$' && !length && i < COUNT_OF(tokens); i++) {
            length = token_length(text + 1, tokens[i].name);
            if (length)
                buffer_add(process->arena, &out, tokens[i].value);
        }
        if (!length)
            buffer_append(process->arena, &out, text, 1);
        text += length + 1;
    }
    return buffer_finish(process->arena, &out);
}

enum { MISSES_BEFORE_LISTING = 32, FILTER_BITS = 4096 };

typedef struct {
    const char *path;
    bool looked_at, exists, tried, dropped;
    Strings hwcaps; // those of glibc's subfolders that are there
    size_t misses;
    // A bit for each name in it, so that many libraries on a long path do not cost a system call
    // for every pair. NULL until it is listed.
    uint8_t *filter;
} Folder;

typedef LIST(Folder *) Folders;

static Folder *folder_at(Process *process, const char *path) {
    Folder *folder = map_get(&process->subfolders, path);
    if (!folder) {
        folder = NEW(process->arena, Folder);
        folder->path = path;
        map_put(process->arena, &process->subfolders, path, folder);
    }
    return folder;
}

// An empty element means the current folder, but an empty list means no folder.
static Folders folders_of(Process *process, const Object *owner, const char *list,
                          const char *separators) {
    if (str_empty(list))
        return (Folders){0};
    Arena *arena = process->arena;
    // Each list lives as long as the arena, so its address identifies it.
    const char *key = str_format(arena, "%p %p", (const void *)owner, (const void *)list);
    Folders *folders = map_get(&process->folder_lists, key);
    if (!folders) {
        folders = NEW(arena, Folders);
        Strings elements = str_split(arena, list, separators);
        Map seen = {0};
        EACH (element, elements) {
            const char *folder = **element ? search_expand(process, owner, *element) : ".";
            size_t length = strlen(folder);
            while (length > 1 && folder[length - 1] == '/')
                length--;
            folder = folder[length] ? str_slice(arena, folder, length) : folder;
            if (map_add(arena, &seen, folder))
                PUSH(arena, *folders, folder_at(process, folder));
        }
        map_put(arena, &process->folder_lists, key, folders);
    }
    return *folders;
}

static void look_at(Process *process, Folder *folder) {
    Arena *arena = process->arena;
    const Source *source = process->setup.store->source;
    folder->looked_at = true;
    folder->exists = source_is_folder(source, folder->path);
    const char *absent_top = NULL;
    EACH (subfolder, process->glibc->subfolders) {
        if (!folder->exists || path_within(*subfolder, absent_top))
            continue;
        const char *top = str_until(arena, *subfolder, "/");
        const char *whole = path_join(arena, folder->path, *subfolder);
        if (!source_is_folder(source, path_join(arena, folder->path, top)))
            absent_top = top;
        else if (source_is_folder(source, whole))
            PUSH(arena, folder->hwcaps, whole);
    }
}

// Only ASCII counts, in either case, since a filesystem may take other spellings for the same.
static unsigned filter_bit(const char *name) {
    unsigned hash = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        hash = *c < 0x80 ? hash * 31 + (*c | 0x20U) : hash;
    return hash % FILTER_BITS;
}

static void count_miss(Process *process, Folder *folder) {
    const Source *source = process->setup.store->source;
    if (++folder->misses != MISSES_BEFORE_LISTING || source_list_problem(source, folder->path))
        return;
    folder->filter = arena_alloc(process->arena, FILTER_BITS / 8, 1);
    Strings names = source_list_unsorted(source, folder->path, "");
    EACH (name, names) {
        unsigned bit = filter_bit(*name);
        folder->filter[bit / 8] |= 1U << bit % 8;
    }
}

static PlaceState state_of(const Search *search, const char *path) {
    BinaryStore *store = search->process->setup.store;
    const Binary *elf = store_open(store, path);
    switch (elf->file.info.kind) {
    case FILE_ABSENT:
    case FILE_UNREADABLE:
        return search->all && source_link_text(store->source, path) ? PLACE_BROKEN_LINK
                                                                    : PLACE_EMPTY;
    case FILE_DENIED:
        return PLACE_DENIED;
    case FILE_LINK_LOOP:
        return PLACE_LINK_LOOP;
    default:
        break;
    }
    bool foreign = elf->defect == DEFECT_32_BIT ||
                   (elf->machine && elf->machine != search->process->glibc->machine);
    return foreign && !elf->pe ? PLACE_OTHER_MACHINE : PLACE_FOUND;
}

static bool finished(const Search *search) {
    return !search->all && search->found.state == PLACE_FOUND;
}

static PlaceState visit(Search *search, Place place, bool list_if_empty) {
    if (finished(search))
        return PLACE_EMPTY;
    place.state = place.path ? state_of(search, place.path) : PLACE_EMPTY;
    if (search->all && (place.state != PLACE_EMPTY || list_if_empty))
        PUSH(search->process->arena, *search->all, place);
    if (place.state == PLACE_FOUND && search->found.state != PLACE_FOUND)
        search->found = place;
    return place.state;
}

static void visit_folders(Search *search, Folders folders, Via via, const Object *owner) {
    Arena *arena = search->process->arena;
    size_t *steps = search->all ? &search->process->listing_steps : &search->process->steps;
    unsigned bit = filter_bit(search->name);
    EACH (entry, folders) {
        if (finished(search) || ++*steps > PROCESS_MOST_STEPS)
            return;
        Folder *folder = *entry;
        if (!folder->looked_at)
            look_at(search->process, folder);
        if (!folder->exists && !search->all)
            continue;
        EACH (subfolder, folder->hwcaps) {
            Place place = {via, owner, path_join(arena, *subfolder, search->name), 0};
            visit(search, place, false);
        }
        bool absent = !search->all && folder->filter && !(folder->filter[bit / 8] >> bit % 8 & 1);
        if (finished(search) || folder->dropped || absent)
            continue;
        Place place = {via, owner, path_join(arena, folder->path, search->name), 0};
        PlaceState state = visit(search, place, true);
        if (!search->all && state == PLACE_EMPTY)
            count_miss(search->process, folder);
        if (!search->all && !folder->tried) {
            // After a first miss, older loaders test the folder without its last slash and so lose
            // "/".
            folder->dropped = state != PLACE_FOUND && str_equal(folder->path, "/") &&
                              version_below(search->process->glibc->version, "2.38");
            folder->tried = true;
        }
        if (state == PLACE_LINK_LOOP && folder->exists && !folder->dropped)
            return;
    }
}

static void visit_rpath(Search *search, const Object *owner) {
    if (owner->binary)
        visit_folders(search, folders_of(search->process, owner, owner->binary->rpath, ":"),
                      VIA_RPATH, owner);
}

static void visit_system(Search *search, bool skip_defaults) {
    const Glibc *glibc = search->process->glibc;
    const char *cached = glibc_cache_lookup(glibc, search->name);
    EACH (folder, glibc->default_folders) {
        if (skip_defaults && path_within(cached, *folder))
            cached = NULL;
    }
    visit(search, (Place){.via = VIA_CACHE, .path = cached}, true);
    Folders defaults = {0};
    EACH (path, glibc->default_folders)
        PUSH(search->process->arena, defaults, folder_at(search->process, *path));
    if (!skip_defaults)
        visit_folders(search, defaults, VIA_DEFAULT, NULL);
}

static void run(Search *search, const Object *requester) {
    Process *process = search->process;
    if (strchr(search->name, '/')) {
        const char *path = search_expand(process, requester, search->name);
        visit(search, (Place){.via = VIA_PATH, .path = path}, true);
        return;
    }
    const Binary *elf = requester->binary;
    const char *runpath = elf ? elf->runpath : NULL;
    if (!runpath) {
        for (const Object *owner = requester; owner && owner != process->program;
             owner = owner->parent)
            visit_rpath(search, owner);
        visit_rpath(search, process->program);
    }
    const char *library_path = variable(process->setup.variables, "LD_LIBRARY_PATH");
    visit_folders(search, folders_of(process, process->program, library_path, ":;"),
                  VIA_LIBRARY_PATH, NULL);
    visit_folders(search, folders_of(process, requester, runpath, ":"), VIA_RUNPATH, requester);
    if (!finished(search))
        visit_system(search, elf && elf->skips_default_folders);
}

Place search_first(Process *process, const Object *requester, const char *name) {
    if (process->windows)
        return dll_search_first(process, dll_search_for(process, NULL, 0), name);
    Search search = {.process = process, .name = name};
    run(&search, requester);
    return search.found;
}

Places search_all(Process *process, const Object *requester, const char *name) {
    if (process->windows)
        return dll_search_all(process, dll_search_for(process, NULL, 0), name);
    Places places = {0};
    Search search = {.process = process, .name = name, .all = &places};
    run(&search, requester);
    return places;
}

Places search_places_of(Process *process, const Request *request) {
    return request->search ? dll_search_all(process, request->search, request->name)
                           : search_all(process, request->requester, request->name);
}
