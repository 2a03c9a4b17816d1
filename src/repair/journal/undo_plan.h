// The fates of a journal's entries, in words.
#ifndef ONGPU_REPAIR_JOURNAL_UNDO_PLAN_H
#define ONGPU_REPAIR_JOURNAL_UNDO_PLAN_H

#include "finding/finding.h"
#include "repair/dialogue.h"
#include "repair/journal/journal.h"

PlanSteps undo_steps(const Journal *journal);
// A warning for each kind of thing that is left alone.
Findings undo_findings(const Journal *journal);
// False for folders, bytecode and files that stayed as they were: nobody counts those.
bool undo_counts_as_file(const JournalEntry *entry);

#endif
