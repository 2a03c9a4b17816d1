// A child whose streams this process reads: what the shared code and each system ask of each other.
#ifndef ONGPU_OS_SUBPROCESS_RUNNING_H
#define ONGPU_OS_SUBPROCESS_RUNNING_H

#include "os/subprocess.h"

enum { MOST_AT_ONCE = 32, MOST_INPUT = 4096, TICK_MS = 5, READ_SIZE = 64 * 1024 };

typedef enum { STREAM_OUTPUT, STREAM_ERRORS, STREAM_ANSWER, STREAM_COUNT } Stream;

struct Running {
    Arena *arena;
    Subprocess request;
    SubprocessResult result; // its end is END_NOT_RUN while it runs
    long long started;
    Buffer kept[STREAM_COUNT];
    struct Child *child; // the system's part; NULL where it could not start, and after its end
};

// Takes what it has written, and ends it if that is due. Returns whether its result is complete.
bool running_advance(Running *running);
void running_take(Running *running, Stream stream, char *bytes, size_t size);
bool running_joins_streams(const Running *running);

// Each system has the rest.

// Sets `child`, or else the result's end.
void child_start(Running *running);
// Waits for news of any of them, one tick at most if `briefly`.
void child_wait(Running *const *all, int count, bool briefly);
// Takes what it has written, and tells whether it has ended.
bool child_poll(Running *running);
// Kills it if it still runs, takes the rest of its streams, and fills in its end.
void child_finish(Running *running);
// What a child has written, as UTF-8 with plain line ends.
const char *child_text(Arena *arena, const char *bytes);

#endif
