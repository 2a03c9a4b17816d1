// Starting a program and describing its end, for everything in os/ that does so.
#ifndef ONGPU_OS_SUBPROCESS_LAUNCH_WINDOWS_H
#define ONGPU_OS_SUBPROCESS_LAUNCH_WINDOWS_H

#include "os/subprocess.h"
#include "os/wide_windows.h"

typedef struct {
    HANDLE streams[3];    // NULL stands for the NUL device
    HANDLE shared;        // the only other handle that it gets, under the same number; may be NULL
    const char *variable; // one more NAME=VALUE, or NULL
    DWORD flags;
} Launch;

// It and all that it starts are in one job, which ends when this process does.
typedef struct {
    HANDLE process, job; // NULL where it could not start
    DWORD error;
} Launched;

// Sets the result's pid, or else its end.
Launched launch(Arena *arena, const Subprocess *request, Launch how, SubprocessResult *result);
void launch_note_failure(SubprocessResult *result, SubprocessEnd end, const char *cause);
// Sets the result's end, which is END_TIMED_OUT if it still runs.
void launch_note_end(Arena *arena, Launched launched, SubprocessResult *result);
// Lets go of it. What still runs in its job is ended, or else left to live on.
void launch_finish(Launched launched, bool end_job);

#endif
