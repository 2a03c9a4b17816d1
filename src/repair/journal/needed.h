// Keeps undo from taking away, or back, a package that another one which stays has come to need.
#ifndef ONGPU_REPAIR_JOURNAL_NEEDED_H
#define ONGPU_REPAIR_JOURNAL_NEEDED_H

#include "repair/journal/backward.h"
#include "repair/journal/installed.h"

// Holds what the packages of `later` and the held ones need. Returns whether that is any more.
bool needed_hold(Journal *journal, InstalledList installed, InstalledList later, Start start);

#endif
