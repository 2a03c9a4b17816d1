// The steps that take a journal back, for undo and after a failure, in their order.
#ifndef ONGPU_REPAIR_JOURNAL_BACKWARD_H
#define ONGPU_REPAIR_JOURNAL_BACKWARD_H

#include "repair/journal/journal.h"

typedef enum {
    FROM_COMPLETE, // the change was finished, and the user has had the files since
    FROM_HALF_APPLIED,
    FROM_HALF_UNDONE,
} Start;

// Sets the fate of each entry that has none. Only reads.
const char *backward_survey(Journal *journal, Start start);
// Extends "left alone" to bytecode, and to folders and their contents. Only reads.
const char *backward_spread(Journal *journal);
// What others have put into the folders that the change made. Only reads.
Strings backward_strangers(const Journal *journal);
// Refuses where a backup is missing. Only reads.
const char *backward_check(const Journal *journal);
// Does all that needs free space, in a way that forward_finish takes back.
const char *backward_prepare(const Journal *journal);
// May be repeated after a new survey.
const char *backward_revert(const Journal *journal);

bool is_left_alone(const JournalEntry *entry);
// True for an entry that is left alone, and whose backup therefore stays.
bool keeps_backup(const JournalEntry *entry);

#endif
