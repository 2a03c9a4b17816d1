// Works out a change's journal from the stage and the files as they are. Only reads.
#ifndef ONGPU_REPAIR_JOURNAL_OUTLINE_H
#define ONGPU_REPAIR_JOURNAL_OUTLINE_H

#include "repair/journal/journal.h"
#include "repair/journal/workspace.h"

const char *journal_outline(Journal *journal, const char *stage, const Change *change);
// Records what the package manager has made of the files that it touched.
const char *journal_observe(Journal *journal);

#endif
