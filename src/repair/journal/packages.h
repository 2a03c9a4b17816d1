// Keeps undo from mixing two versions of a package that someone has changed since.
#ifndef ONGPU_REPAIR_JOURNAL_PACKAGES_H
#define ONGPU_REPAIR_JOURNAL_PACKAGES_H

#include "repair/journal/backward.h"

// These note which entries the installed packages own.
void journal_note_packages_before(Journal *journal);
void journal_note_packages_after(Journal *journal);
// After a survey: leaves alone all of each package that was upgraded, reinstalled or removed, the
// files that a newer package claims, and the packages that it needs.
void journal_hold_packages(Journal *journal, Start start);

#endif
