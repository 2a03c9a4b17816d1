// Windows has no fork. To call a function, the child is this program again, and finds its work in
// shared memory.
#ifndef ONGPU_OS_SUBPROCESS_ERRAND_WINDOWS_H
#define ONGPU_OS_SUBPROCESS_ERRAND_WINDOWS_H

#include "os/subprocess/launch_windows.h"

typedef struct Errand Errand;

// Sets `*errand`, which is to be closed also where the child could not start.
Launched errand_launch(Arena *arena, Subprocess request, Errand **errand, SubprocessResult *result);
// The changed bytes; NULL until the function has returned.
char *errand_answer(Errand *errand);
void errand_close(Errand *errand);

#endif
