// Starting a process and describing its end, for everything in os/ that does so.
#ifndef ONGPU_OS_SUBPROCESS_LAUNCH_POSIX_H
#define ONGPU_OS_SUBPROCESS_LAUNCH_POSIX_H

#include "os/answer_channel.h"
#include "os/subprocess.h"

enum { LAUNCH_STREAMS = ANSWER_CHANNEL + 1, INHERITED = -1 };

typedef struct {
    int streams[LAUNCH_STREAMS];          // what it gets as each descriptor, or INHERITED
    void (*prepare)(const void *context); // runs first in the child; may be NULL
    const void *context;
} Launch;

// Sets the result's pid, or else its end and returns -1. Returns a handle for launch_confirm.
int launch(Arena *arena, const Subprocess *request, Launch how, SubprocessResult *result);
// Waits until the program has replaced the child, and closes the handle. Where it could not, sets
// the result's end and returns false.
bool launch_confirm(Arena *arena, int handle, SubprocessResult *result);

// Each of these sets the result's end. The first takes the reason from errno.
void launch_note_no_resources(Arena *arena, SubprocessResult *result);
void launch_note_exit(SubprocessResult *result, int status);
void launch_note_signal(Arena *arena, SubprocessResult *result, int number);

#endif
