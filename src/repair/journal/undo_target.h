// Which folder's history is meant. It is found even where the Python in it is broken or gone.
#ifndef ONGPU_REPAIR_JOURNAL_UNDO_TARGET_H
#define ONGPU_REPAIR_JOURNAL_UNDO_TARGET_H

#include "check/session.h"

// `argument` is as for target_resolve. Returns an error, or NULL and a real path in `top`.
const char *undo_find_top(Session *session, const char *argument, const char **top);
// A history that this user cannot read must not pass for an empty one.
const char *undo_check_readable(const Source *source, const char *top);

#endif
