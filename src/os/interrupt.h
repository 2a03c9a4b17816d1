// Putting off Ctrl-C and other requests to end, until the files are in order.
#ifndef ONGPU_OS_INTERRUPT_H
#define ONGPU_OS_INTERRUPT_H

#include <stdbool.h>

// Between these two, such a request is only noted. Child programs still get theirs. Pairs may
// lie inside each other.
void interrupt_hold(void);
void interrupt_release(void);
bool interrupt_pending(void);

#endif
