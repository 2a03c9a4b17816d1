// The numbered changes in a workspace, its lock, and the way out of each interrupted state.
#ifndef ONGPU_REPAIR_JOURNAL_HISTORY_H
#define ONGPU_REPAIR_JOURNAL_HISTORY_H

#include "repair/dialogue.h"
#include "repair/journal/journal.h"

// The name of an empty file in the change's folder, so that moving on takes no space.
typedef enum {
    PHASE_UNKNOWN,
    PHASE_PREPARING, // backups are being made
    PHASE_APPLYING,
    PHASE_FINISHING, // complete, but for leftovers
    PHASE_APPLIED,
    PHASE_UNDOING,
    PHASE_UNDONE, // holds only the backups of files that were left alone
    PHASE_DROPPING,
} Phase;

typedef struct {
    long id;
    Phase phase;
    Journal journal; // empty until it is read or outlined
} Record;

typedef LIST(Record *) Records;

typedef struct {
    Arena *arena;
    const char *top, *folder;
    const Dialogue *dialogue; // may be NULL
    int lock;                 // -1 until it is taken
    bool writing;             // since history_lock
} History;

History history_at(Arena *arena, const char *top, const Dialogue *dialogue);
// These two only read. The oldest record comes first.
Records history_records(const History *history);
bool history_needs_settling(const History *history);

// Keeps other runs out while a plan is made, where that takes no change to the disk.
const char *history_watch(History *history);
const char *history_lock(History *history);
// Rolls back or finishes whatever was interrupted.
const char *history_settle(const History *history);
// After history_lock, also removes the workspace where it holds no record.
void history_unlock(History *history);

// The next record; nothing is written yet.
Record *history_next(const History *history);
const char *record_enter(Record *record, Phase phase);
// Takes a record whose journal is at hand to PHASE_APPLIED or PHASE_UNDONE, or drops it.
const char *record_settle(Record *record);
// Carries out the fates of a record in PHASE_APPLYING or PHASE_UNDOING.
const char *record_revert(Record *record);
// Stores which entries undo leaves alone, which a half-undone tree no longer shows.
const char *record_store_fates(const Record *record);
const char *record_drop(Record *record);
bool record_is_settled(const Record *record);
const char *phase_name(Phase phase);

#define STAGE_NAME "stage"
#define SCRATCH_NAME "scratch"

#endif
