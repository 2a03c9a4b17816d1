#include "repair/journal/forward.h"

#include "base/path.h"
#include "os/interrupt.h"
#include "repair/journal/installed.h"
#include "repair/journal/places.h"
#include "text/text.h"

typedef struct {
    uint64_t device, bytes;
    const char *folder;
} Need;

typedef LIST(Need) Needs;

// A package manager writes into some files, such as conda-meta/history, and so would into a link.
static bool must_copy(const JournalEntry *entry) {
    return entry->before.kind == NODE_FOLDER ||
           (entry->touched &&
            (entry->before.size <= SMALL_FILE || path_within(entry->path, "conda-meta")));
}

static bool needs_backup(const JournalEntry *entry) {
    return entry->before.kind != NODE_ABSENT && (entry->touched || entry->staged || entry->removed);
}

static void add_need(Arena *arena, Needs *needs, const char *folder, uint64_t bytes) {
    DiskNode node;
    if (!bytes || disk_inspect(arena, folder, &node))
        return;
    EACH (need, *needs) {
        if (need->device == node.device) {
            need->bytes += bytes;
            return;
        }
    }
    PUSH(arena, *needs, (Need){node.device, bytes, str_copy(arena, folder)});
}

typedef struct {
    Needs needs;
    uint64_t *below; // for each entry, the staged bytes in a folder that is still to be made
} Estimate;

static const char *estimate_entry(Place *place, JournalEntry *entry, void *context) {
    Estimate *estimate = context;
    const Journal *journal = place->journal;
    uint64_t staged = estimate->below[entry->index] + (entry->staged ? entry->after.size : 0);
    if (!place->folder) {
        const JournalEntry *parent = journal_find(journal, place->parent);
        if (parent)
            estimate->below[parent->index] += staged;
        return NULL;
    }
    bool foreign = place_is_foreign(place);
    if (foreign)
        add_need(journal->arena, &estimate->needs, place->folder, staged);
    if (needs_backup(entry) && (foreign || must_copy(entry)))
        add_need(journal->arena, &estimate->needs, journal->top, entry->before.size);
    return NULL;
}

const char *forward_check_space(const Journal *journal) {
    Arena *arena = journal->arena;
    Estimate estimate = {.below = arena_alloc(arena, journal->entries.count, sizeof(uint64_t))};
    const char *error = places_upward(journal, estimate_entry, &estimate);
    EACH (need, estimate.needs) {
        uint64_t room = disk_free_space(need->folder);
        if (!error && room < need->bytes)
            error = SAY(arena, MSG_TOO_LITTLE_SPACE, need->folder, text_size(arena, need->bytes),
                        text_size(arena, room));
    }
    return error;
}

static const char *duplicate(const Place *place, const JournalEntry *entry, const char *to) {
    return !must_copy(entry) && disk_try_link(place->path, to)
               ? NULL
               : disk_copy(place->arena, place->path, to);
}

static const char *keep(Place *place, JournalEntry *entry, void *context) {
    (void)context;
    Arena *arena = place->arena;
    if (interrupt_pending())
        return text_of(MSG_INTERRUPTED);
    if (!needs_backup(entry))
        return NULL;
    const char *backup = place_backup(place, entry);
    if (!place->path || !backup)
        return SAY(arena, MSG_CHANGED_MEANWHILE, entry->path);
    const char *folder = path_parent(arena, backup);
    const char *error = disk_kind(folder) ? NULL : disk_make_folders(arena, folder);
    error = error ? error : duplicate(place, entry, backup);
    // Copying back across mounts would need space, which a rollback cannot count on.
    if (!error && place_is_foreign(place) && entry->before.kind != NODE_FOLDER)
        error = duplicate(place, entry, place_spare(place, entry));
    return error;
}

const char *forward_keep(const Journal *journal) {
    return places_downward(journal, keep, NULL);
}

// Emptied folders wait until the change is complete, unless a file needs their name.
static const char *clear(Place *place, JournalEntry *entry, void *context) {
    (void)context;
    if (interrupt_pending())
        return text_of(MSG_INTERRUPTED);
    NodeKind kind = place->path ? disk_kind(place->path) : NODE_ABSENT;
    if (kind == NODE_FOLDER && entry->staged && entry->after.kind != NODE_FOLDER)
        return place_is_foreign(place)
                   ? disk_rename(place->arena, place->path, place_spare(place, entry))
                   : disk_remove(place->arena, place->path);
    bool goes = entry->removed && entry->after.kind != NODE_FILE && entry->after.kind != NODE_LINK;
    return goes && kind != NODE_ABSENT && kind != NODE_FOLDER
               ? disk_remove(place->arena, place->path)
               : NULL;
}

static const char *make_folder(const Place *place, const char *model) {
    DiskNode node;
    const char *error = disk_inspect(place->arena, model, &node);
    if (error || disk_kind(place->path) == NODE_FOLDER)
        return error;
    return disk_make_folder(place->arena, place->path, node.mode | 0700);
}

static const char *move_in(Place *place, JournalEntry *entry, void *announcing) {
    if (interrupt_pending())
        return text_of(MSG_INTERRUPTED);
    if (!entry->staged || announces_package(entry->path) != *(bool *)announcing)
        return NULL;
    if (!place->path)
        return SAY(place->arena, MSG_CHANGED_MEANWHILE, entry->path);
    if (entry->after.kind == NODE_FOLDER)
        return make_folder(place, entry->staged);
    return disk_move(place->arena, entry->staged, place->path, place_draft(place, entry));
}

const char *forward_swap(const Journal *journal) {
    const char *error = places_upward(journal, clear, NULL);
    error = error ? error : places_downward(journal, move_in, &(bool){false});
    return error ? error : places_downward(journal, move_in, &(bool){true});
}

static const char *sweep(Place *place, JournalEntry *entry, void *context) {
    (void)context;
    if (!place->folder)
        return NULL;
    const char *spare = place_spare(place, entry), *draft = place_draft(place, entry);
    const char *error = disk_kind(spare) ? disk_remove_tree(place->arena, spare) : NULL;
    return error || !disk_kind(draft) ? error : disk_remove(place->arena, draft);
}

const char *forward_sweep(const Journal *journal) {
    return places_upward(journal, sweep, NULL);
}

static const char *prune(Place *place, JournalEntry *entry, void *context) {
    (void)context;
    // It stays where it is a mount point, or where someone has put a file in it since.
    if (entry->before.kind == NODE_FOLDER && entry->after.kind == NODE_ABSENT && place->path &&
        disk_kind(place->path) == NODE_FOLDER)
        disk_remove(place->arena, place->path);
    return NULL;
}

void forward_prune(const Journal *journal) {
    places_upward(journal, prune, NULL);
}

static const char *finish(Place *place, JournalEntry *entry, void *context) {
    prune(place, entry, context);
    const char *backup = entry->before.kind && snapshot_identical(&entry->before, &entry->after)
                             ? place_backup(place, entry)
                             : NULL;
    if (backup && disk_kind(backup))
        disk_remove(place->arena, backup);
    return sweep(place, entry, context);
}

const char *forward_finish(const Journal *journal) {
    return places_upward(journal, finish, NULL);
}
