// The packages that someone else has installed since a change began.
#ifndef ONGPU_REPAIR_JOURNAL_LATER_H
#define ONGPU_REPAIR_JOURNAL_LATER_H

#include "repair/journal/backward.h"
#include "repair/journal/installed.h"

// Those installed or installed again. Where conda has logged more than the change's own command,
// this also has its history left alone.
InstalledList later_installs(Journal *journal, InstalledList installed, Start start);
// False for one that was there at this version, so far as the journal says.
bool later_is_new(const Journal *journal, const Package *package);

#endif
