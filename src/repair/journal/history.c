#include "repair/journal/history.h"

#include "base/path.h"
#include "repair/journal/backward.h"
#include "repair/journal/forward.h"
#include "repair/journal/packages.h"
#include "repair/journal/places.h"
#include "repair/journal/undo_plan.h"
#include "source/source.h"
#include "text/text.h"

#include <stdlib.h>

static const char *const PHASES[] = {"unknown", "preparing", "applying", "finishing",
                                     "applied", "undoing",   "undone",   "dropping"};
static const char LOCK[] = "lock", IGNORE[] = ".gitignore", LEFT[] = "left";
static const char IN_USE[] = "in-use";
static const char CREATED[] = "created"; // says that the top is ours too

const char *phase_name(Phase phase) {
    return PHASES[phase];
}

History history_at(Arena *arena, const char *top, const Dialogue *dialogue) {
    return (History){arena, top, path_join(arena, top, WORKSPACE_NAME), dialogue, -1};
}

static const char *own(const History *history, const char *name) {
    return path_join(history->arena, history->folder, name);
}

static const char *inside(const Record *record, const char *name) {
    return path_join(record->journal.arena, record->journal.folder, name);
}

static Record *record_at(const History *history, long id) {
    Record *record = NEW(history->arena, Record);
    record->id = id;
    record->journal =
        (Journal){history->arena, history->top, own(history, str_number(history->arena, id))};
    return record;
}

static int by_id(const void *a, const void *b) {
    long first = (*(Record *const *)a)->id, second = (*(Record *const *)b)->id;
    return (first > second) - (first < second);
}

Records history_records(const History *history) {
    enum { MOST_DIGITS = 9 };
    Records records = {0};
    if (disk_kind(history->folder) != NODE_FOLDER)
        return records;
    Strings names = source_list(&(Source){history->arena, .cwd = "/"}, history->folder);
    EACH (name, names) {
        size_t digits = strspn(*name, "0123456789");
        if ((*name)[digits] || digits > MOST_DIGITS || **name == '0' ||
            disk_kind(own(history, *name)) != NODE_FOLDER)
            continue;
        Record *record = record_at(history, strtol(*name, NULL, 10));
        for (size_t phase = PHASE_PREPARING; phase < COUNT_OF(PHASES); phase++) {
            if (disk_kind(inside(record, PHASES[phase])))
                record->phase = (Phase)phase;
        }
        PUSH(history->arena, records, record);
    }
    if (records.count)
        qsort(records.items, records.count, sizeof(Record *), by_id);
    return records;
}

Record *history_next(const History *history) {
    Records records = history_records(history);
    return record_at(history, records.count ? records.items[records.count - 1]->id + 1 : 1);
}

bool record_is_settled(const Record *record) {
    return record->phase == PHASE_APPLIED || record->phase == PHASE_UNDONE;
}

const char *record_enter(Record *record, Phase phase) {
    Arena *arena = record->journal.arena;
    const char *marker = inside(record, PHASES[phase]);
    const char *error = record->phase
                            ? disk_rename(arena, inside(record, PHASES[record->phase]), marker)
                            : disk_write_new(arena, marker, "");
    if (disk_kind(marker))
        record->phase = phase;
    return error ? error : disk_sync(arena, strings_of(arena, record->journal.folder));
}

// The marker goes last: recovery takes a folder without one for rubbish only if it is empty.
const char *record_drop(Record *record) {
    Arena *arena = record->journal.arena;
    const char *error = NULL;
    if (record->phase && record->phase != PHASE_DROPPING)
        error = record_enter(record, PHASE_DROPPING);
    if (error && record->phase != PHASE_DROPPING)
        return error;
    error = NULL;
    Strings names = source_list(&(Source){arena, .cwd = "/"}, record->journal.folder);
    EACH (name, names) {
        if (!error && !str_equal(*name, PHASES[PHASE_DROPPING]))
            error = disk_remove_tree(arena, inside(record, *name));
    }
    return error ? error : disk_remove_tree(arena, record->journal.folder);
}

const char *record_store_fates(const Record *record) {
    Arena *arena = record->journal.arena;
    Buffer lines = {0};
    EACH (entry, record->journal.entries) {
        if (is_left_alone(*entry))
            buffer_add(arena, &lines, str_format(arena, "%zu\n", (*entry)->index));
    }
    const char *path = inside(record, LEFT);
    const char *error = disk_kind(path) ? disk_remove(arena, path) : NULL;
    return error || !lines.count ? error
                                 : disk_write_new(arena, path, buffer_finish(arena, &lines));
}

static void load_fates(const Record *record) {
    Arena *arena = record->journal.arena;
    Strings lines = str_words(
        arena, source_read_text(&(Source){arena, .cwd = "/"}, inside(record, LEFT)), "\n");
    EACH (line, lines) {
        unsigned long index = strtoul(*line, NULL, 10);
        if (index < record->journal.entries.count)
            record->journal.entries.items[index]->fate = FATE_HELD;
    }
}

static bool has_backups_to_keep(const Record *record) {
    bool keeps = false;
    EACH (entry, record->journal.entries)
        keeps |= keeps_backup(*entry);
    return keeps;
}

const char *record_revert(Record *record) {
    const char *error = backward_revert(&record->journal);
    error = error ? error : forward_sweep(&record->journal);
    error = error ? error : places_sync(&record->journal);
    if (error)
        return error;
    return has_backups_to_keep(record) ? record_enter(record, PHASE_UNDONE) : record_drop(record);
}

// Others may have been at work since the run was interrupted.
static const char *resume_taking_back(Record *record) {
    Journal *journal = &record->journal;
    Start start = record->phase == PHASE_APPLYING ? FROM_HALF_APPLIED : FROM_HALF_UNDONE;
    load_fates(record);
    const char *error = backward_survey(journal, start);
    if (error)
        return error;
    journal_hold_packages(journal, start);
    error = backward_spread(journal);
    return error ? error : record_revert(record);
}

const char *record_settle(Record *record) {
    Journal *journal = &record->journal;
    const char *error = NULL;
    switch (record->phase) {
    case PHASE_FINISHING:
        error = forward_finish(journal);
        return error                ? error
               : journal->no_backup ? record_drop(record)
                                    : record_enter(record, PHASE_APPLIED);
    case PHASE_APPLYING:
    case PHASE_UNDOING:
        return resume_taking_back(record);
    case PHASE_APPLIED:
    case PHASE_UNDONE:
        return NULL;
    default:
        error = forward_sweep(journal);
        return error ? error : record_drop(record);
    }
}

static void tell(const History *history, const char *line) {
    if (history->dialogue && history->dialogue->progress)
        history->dialogue->progress(history->dialogue->context, line);
}

static const char *recover(const History *history, Record *record) {
    Arena *arena = history->arena;
    Journal *journal = &record->journal;
    Phase phase = record->phase;
    if (phase == PHASE_DROPPING ||
        (phase == PHASE_PREPARING && !disk_kind(inside(record, JOURNAL_NAME))) ||
        (phase == PHASE_UNKNOWN && !disk_remove(arena, journal->folder)))
        return record_drop(record);
    const char *error = journal_read(journal);
    if (error || phase == PHASE_UNKNOWN)
        return error ? error
                     : SAY(arena, MSG_JOURNAL_DAMAGED, journal->folder, path_name(journal->folder));
    tell(history, SAY(arena,
                      phase == PHASE_FINISHING ? MSG_RECOVER_FINISH
                      : phase == PHASE_UNDOING ? MSG_RECOVER_UNDO
                                               : MSG_RECOVER_ROLL_BACK,
                      journal->title));
    error = record_settle(record);
    Findings left = error ? (Findings){0} : undo_findings(journal);
    EACH (finding, left)
        tell(history, (*finding)->message);
    if (!error && record->phase == PHASE_UNDONE)
        tell(history, SAY(arena, MSG_BACKUPS_KEPT, inside(record, "files")));
    return error;
}

static const char *remove_work(const History *history) {
    const char *error = disk_remove_tree(history->arena, own(history, STAGE_NAME));
    return error ? error : disk_remove_tree(history->arena, own(history, SCRATCH_NAME));
}

const char *history_settle(const History *history) {
    const char *error = remove_work(history);
    Records records = history_records(history);
    for (size_t i = records.count; i-- > 0 && !error;) {
        if (!record_is_settled(records.items[i]))
            error = recover(history, records.items[i]);
    }
    return error;
}

bool history_needs_settling(const History *history) {
    Records records = history_records(history);
    EACH (record, records) {
        if (!record_is_settled(*record))
            return true;
    }
    return disk_kind(history->folder) == NODE_FOLDER &&
           (!records.count || disk_kind(own(history, STAGE_NAME)) ||
            disk_kind(own(history, SCRATCH_NAME)) || disk_kind(own(history, IN_USE)));
}

const char *history_watch(History *history) {
    const char *lock = own(history, LOCK);
    // A user who may not write can still see the plan.
    if (!disk_kind(lock) || disk_lock(history->arena, lock, &history->lock) || history->lock >= 0)
        return NULL;
    return SAY(history->arena, MSG_LOCKED, history->top, lock);
}

const char *history_lock(History *history) {
    Arena *arena = history->arena;
    bool created = !disk_kind(history->top), empty = !history_records(history).count;
    const char *error = disk_make_folders(arena, history->folder);
    if (!error && disk_kind(history->folder) != NODE_FOLDER)
        return SAY(arena, MSG_NOT_A_FOLDER, history->folder);
    if (!error && history->lock < 0)
        error = disk_lock(arena, own(history, LOCK), &history->lock);
    history->writing = true;
    if (history->lock >= 0)
        disk_set_aside_folder(own(history, IN_USE));
    if (!error && history->lock < 0)
        return SAY(arena, MSG_LOCKED, history->top, own(history, LOCK));
    if (!error && created)
        error = disk_write_new(arena, own(history, CREATED), "");
    // A kill may have left it empty. Git's view of the folder is not worth failing over.
    DiskNode ignore;
    if (!error && empty && !disk_inspect(arena, own(history, IGNORE), &ignore) && !ignore.size) {
        disk_remove(arena, own(history, IGNORE));
        disk_write_new(arena, own(history, IGNORE), "*\n");
    }
    if (error && history->lock < 0 && disk_kind(history->folder) == NODE_FOLDER)
        disk_remove(arena, history->folder); // only if it is empty
    return error;
}

void history_unlock(History *history) {
    Arena *arena = history->arena;
    if (history->lock < 0)
        return;
    if (history->writing)
        remove_work(history);
    if (history->writing && !history_records(history).count) {
        bool created = disk_kind(own(history, CREATED));
        disk_remove(arena, own(history, IGNORE));
        disk_remove(arena, own(history, CREATED));
        disk_remove(arena, own(history, LOCK));
        disk_remove(arena, history->folder);
        if (created && disk_kind(history->top) == NODE_FOLDER)
            disk_remove(arena, history->top);
    }
    disk_unlock(history->lock);
    history->lock = -1;
}
