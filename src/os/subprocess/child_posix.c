#include "os/subprocess/launch_posix.h"
#include "os/subprocess/running.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// A function has nothing left to do that anyone waits for.
enum { REAP_MS = 500, REAP_FUNCTION_MS = 20, REAP_PAUSE_NANOSECONDS = 100000 };

typedef struct Child {
    int streams[STREAM_COUNT]; // our ends; -1 once closed
    int report;
} Child;

static void isolate(const void *context) {
    (void)context;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static int open_input(const char *text) {
    int ends[2];
    if (!text)
        return open("/dev/null", O_RDWR | O_CLOEXEC);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    dprintf(ends[1], "%.*s", MOST_INPUT, text); // what every pipe holds
    close(ends[1]);
    return ends[0];
}

static bool is_piped(const Running *running, Stream stream) {
    const Subprocess *request = &running->request;
    if (stream == STREAM_ANSWER)
        return request->isolated || request->function;
    if (request->function || request->show_progress)
        return false;
    return stream == STREAM_OUTPUT || !(request->show_errors || running_joins_streams(running));
}

static Launch connect_streams(const Running *running, int input, const int theirs[STREAM_COUNT]) {
    const Subprocess *request = &running->request;
    // A stuck function must not hold our streams open, nor may a library print into them.
    int output = request->function        ? input
                 : request->show_progress ? STDERR_FILENO
                                          : theirs[STREAM_OUTPUT];
    int errors = request->show_errors               ? INHERITED
                 : is_piped(running, STREAM_ERRORS) ? theirs[STREAM_ERRORS]
                                                    : output;
    return (Launch){{input, output, errors, theirs[STREAM_ANSWER]},
                    request->isolated ? isolate : NULL};
}

static void close_all(const int handles[STREAM_COUNT]) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (handles[i] >= 0)
            close(handles[i]);
    }
}

void child_start(Running *running) {
    signal(SIGCHLD, SIG_DFL); // an ignored one would lose the children's statuses
    Child child = {.report = -1};
    int theirs[STREAM_COUNT], input = open_input(running->request.input);
    bool ready = input >= 0;
    for (Stream i = 0; i < STREAM_COUNT; i++) {
        int ends[2] = {-1, INHERITED};
        if (ready && is_piped(running, i))
            ready = pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
        child.streams[i] = ends[0];
        theirs[i] = ends[1];
    }
    if (ready)
        child.report = launch(running->arena, &running->request,
                              connect_streams(running, input, theirs), &running->result);
    else
        launch_note_no_resources(running->arena, &running->result);
    close(input);
    close_all(theirs);
    if (child.report < 0) {
        close_all(child.streams);
        return;
    }
    fcntl(child.report, F_SETFL, O_NONBLOCK); // even the start may hang, on a dead mount
    if (running->request.isolated)
        setpgid(running->result.pid, running->result.pid);
    running->child = arena_copy(running->arena, &child, sizeof child);
}

static bool has_open_stream(const Child *child) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (child->streams[i] >= 0)
            return true;
    }
    return false;
}

// It stays a zombie for now, so that its group's number cannot go to another process.
static siginfo_t peek_at_end(const Running *running, int options) {
    siginfo_t info = {0};
    waitid(P_PID, (id_t)running->result.pid, &info, WEXITED | WNOWAIT | options);
    return info;
}

void child_wait(Running *const *all, int count, bool briefly) {
    struct pollfd streams[STREAM_COUNT * MOST_AT_ONCE];
    for (int i = 0; i < STREAM_COUNT * count; i++)
        streams[i] =
            (struct pollfd){all[i / STREAM_COUNT]->child->streams[i % STREAM_COUNT], POLLIN};
    if (briefly || has_open_stream(all[0]->child))
        poll(streams, STREAM_COUNT * (nfds_t)count, briefly ? TICK_MS : -1);
    else
        peek_at_end(all[0], 0);
}

// One read takes all that a pipe holds, and an endless writer cannot keep us here.
static void collect(Running *running) {
    for (Stream i = 0; i < STREAM_COUNT; i++) {
        int *stream = &running->child->streams[i];
        char chunk[READ_SIZE];
        ssize_t got = *stream < 0 ? -1 : read(*stream, chunk, sizeof chunk);
        if (got > 0)
            running_take(running, i, chunk, (size_t)got);
        if (got == 0) {
            close(*stream);
            *stream = -1;
        }
    }
}

bool child_poll(Running *running) {
    collect(running);
    // What it has started may still write, unless that is about to be killed.
    return (running->request.isolated || !has_open_stream(running->child)) &&
           peek_at_end(running, WNOHANG).si_pid;
}

// A child stuck inside the driver survives SIGKILL, so the wait is bounded too.
static void kill_and_reap(const Running *running) {
    pid_t pid = running->result.pid;
    kill(running->request.isolated ? -pid : pid, SIGKILL);
    long long deadline =
        clock_milliseconds() + (running->request.function ? REAP_FUNCTION_MS : REAP_MS);
    while (waitpid(pid, NULL, WNOHANG) == 0 && clock_milliseconds() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = REAP_PAUSE_NANOSECONDS}, NULL);
}

void child_finish(Running *running) {
    SubprocessResult *result = &running->result;
    siginfo_t info = peek_at_end(running, WNOHANG);
    kill_and_reap(running);
    collect(running);
    close_all(running->child->streams);
    if (!launch_confirm(running->arena, running->child->report, result))
        return;
    if (!info.si_pid) {
        result->end = END_TIMED_OUT;
        result->status = STATUS_SIGNALLED + SIGKILL;
    } else if (info.si_code == CLD_EXITED) {
        launch_note_exit(result, info.si_status);
    } else {
        launch_note_signal(running->arena, result, info.si_status);
    }
}

const char *child_text(Arena *arena, const char *bytes) {
    (void)arena;
    return bytes;
}
