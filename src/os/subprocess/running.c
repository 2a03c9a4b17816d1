// One child from its start to its result, as far as that is the same on every system.
#include "os/subprocess/running.h"

#include "base/path.h"
#include "os/interrupt.h"

#include <stdio.h>
#include <string.h>

enum { MOST_KEPT = 64 * 1024 * 1024, MOST_KEPT_IF_ISOLATED = 4 * 1024 * 1024 };

bool running_joins_streams(const Running *running) {
    return running->request.isolated || running->request.watch;
}

// Whether a function's bytes have all come.
static bool running_has_returned(const Running *running) {
    return running->request.function && running->kept[STREAM_ANSWER].count == running->request.size;
}

void running_take(Running *running, Stream stream, char *bytes, size_t size) {
    const Subprocess *request = &running->request;
    // A zero would cut the text short. On Windows, UTF-16 is full of them.
    for (size_t at = 0; !request->function && (request->isolated || ON_WINDOWS) && at < size;
         at++) {
        if (!bytes[at])
            bytes[at] = ' ';
    }
    size_t most = request->function   ? request->size
                  : request->isolated ? MOST_KEPT_IF_ISOLATED
                                      : MOST_KEPT;
    if (request->watch && stream == STREAM_OUTPUT)
        request->watch(request->context, bytes, size);
    else if (running->kept[stream].count < most)
        buffer_append(running->arena, &running->kept[stream], bytes, size);
}

static const char *text_of_stream(Running *running, Stream stream) {
    return child_text(running->arena, buffer_finish(running->arena, &running->kept[stream]));
}

static void conclude(Running *running) {
    Arena *arena = running->arena;
    const Subprocess *request = &running->request;
    SubprocessResult *result = &running->result;
    result->took_ms = (int)(clock_milliseconds() - running->started);
    if (running_has_returned(running)) {
        memcpy(request->data, running->kept[STREAM_ANSWER].items, request->size);
        *result = (SubprocessResult){
            0, "", "", "", END_RETURNED, .pid = result->pid, .took_ms = result->took_ms};
    }
    if (request->function)
        return;
    if (result->end < END_EXITED) {
        char *line =
            str_format(arena, "%s: %s\n", path_show(arena, request->words.items[0]), result->cause);
        running_take(running, running_joins_streams(running) ? STREAM_OUTPUT : STREAM_ERRORS, line,
                     strlen(line));
    }
    result->output = text_of_stream(running, STREAM_OUTPUT);
    result->errors = text_of_stream(running, STREAM_ERRORS);
    result->answer = text_of_stream(running, STREAM_ANSWER);
}

Running *subprocess_start(Arena *arena, Subprocess request) {
    Running *running = NEW(arena, Running);
    *running = (Running){arena, request, {0, "", "", ""}, clock_milliseconds()};
    fflush(NULL); // what we have printed comes before what it prints
    child_start(running);
    if (!running->child)
        conclude(running);
    return running;
}

static bool is_overdue(const Running *running) {
    const Subprocess *request = &running->request;
    return (request->limit_ms && clock_milliseconds() - running->started >= request->limit_ms) ||
           (request->isolated && interrupt_pending());
}

bool running_advance(Running *running) {
    if (!running->child)
        return true;
    if (!child_poll(running) && !running_has_returned(running) && !is_overdue(running))
        return false;
    child_finish(running);
    running->child = NULL;
    conclude(running);
    return true;
}

SubprocessResult subprocess_finish(Running *running) {
    while (!running_advance(running))
        child_wait(&running, 1, running->request.limit_ms || running->request.isolated);
    return running->result;
}

SubprocessResult subprocess_run(Arena *arena, Subprocess request) {
    return subprocess_finish(subprocess_start(arena, request));
}
