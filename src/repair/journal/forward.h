// The steps that carry out a journal, in their order.
#ifndef ONGPU_REPAIR_JOURNAL_FORWARD_H
#define ONGPU_REPAIR_JOURNAL_FORWARD_H

#include "repair/journal/journal.h"

// Refuses where the copies that the change needs are known not to fit. Only reads.
const char *forward_check_space(const Journal *journal);
// Keeps every earlier version, so that renames alone can bring it back.
const char *forward_keep(const Journal *journal);
// Removes files, and moves the staged ones in.
const char *forward_swap(const Journal *journal);
// Removes spare files and drafts.
const char *forward_sweep(const Journal *journal);
// Removes the emptied folders ahead of time. Their backups can bring them back.
void forward_prune(const Journal *journal);
// Sweeps, and removes the emptied folders. It only removes, and may be repeated.
const char *forward_finish(const Journal *journal);

#endif
