// Keeps undo from mixing two versions of a package that someone has changed since.
#ifndef ONGPU_REPAIR_JOURNAL_PACKAGES_H
#define ONGPU_REPAIR_JOURNAL_PACKAGES_H

#include "repair/journal/journal.h"

// Notes which entries the installed packages own. Called before the change and after it.
void journal_note_packages(Journal *journal);
// After a survey: leaves alone all of each package that was upgraded, reinstalled or removed, and
// the files that a newer package claims.
void journal_hold_packages(Journal *journal);

#endif
