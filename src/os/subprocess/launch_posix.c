#include "os/subprocess/launch_posix.h"

#include "text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int out_of_the_way(int handle) {
    return handle == INHERITED ? handle : fcntl(handle, F_DUPFD_CLOEXEC, LAUNCH_STREAMS);
}

static _Noreturn void call_function(const Subprocess *request) {
    request->function(request->data);
    const char *rest = request->data;
    size_t size = request->size;
    for (ssize_t sent; size && (sent = write(ANSWER_CHANNEL, rest, size)) > 0; size -= (size_t)sent)
        rest += sent;
    _exit(0);
}

static _Noreturn void become(Arena *arena, const Subprocess *request, Launch how, int report) {
    if (how.prepare)
        how.prepare(how.context);
    // Any of these may have the number that another is about to get.
    report = out_of_the_way(report);
    for (int i = 0; i < LAUNCH_STREAMS; i++)
        how.streams[i] = out_of_the_way(how.streams[i]);
    for (int i = 0; i < LAUNCH_STREAMS; i++) {
        if (how.streams[i] != INHERITED)
            dup2(how.streams[i], i);
    }
    EACH (entry, request->variables)
        putenv(str_copy(arena, *entry));
    if (request->function)
        call_function(request);
    char **words = arena_alloc(arena, request->words.count + 1, sizeof(char *));
    memcpy(words, request->words.items, request->words.count * sizeof(char *));
    execvp(words[0], words);
    int error = errno;
    ssize_t written = write(report, &error, sizeof error);
    (void)written;
    _exit(STATUS_CANNOT_START);
}

static void note_failure(Arena *arena, SubprocessResult *result, SubprocessEnd end, int error) {
    result->end = end;
    result->status = STATUS_CANNOT_START;
    result->cause = str_copy(arena, text_system_error(error));
}

void launch_note_no_resources(Arena *arena, SubprocessResult *result) {
    note_failure(arena, result, END_NO_RESOURCES, errno);
}

int launch(Arena *arena, const Subprocess *request, Launch how, SubprocessResult *result) {
    int report[2] = {-1, -1};
    pid_t pid = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        become(arena, request, how, report[1]);
    if (pid < 0) {
        launch_note_no_resources(arena, result);
        close(report[0]);
    }
    close(report[1]);
    result->pid = pid < 0 ? 0 : pid;
    return pid < 0 ? -1 : report[0];
}

bool launch_confirm(Arena *arena, int handle, SubprocessResult *result) {
    int error;
    bool failed = read(handle, &error, sizeof error) == sizeof error;
    close(handle);
    if (failed)
        note_failure(arena, result, error == ENOENT ? END_NOT_FOUND : END_NOT_EXECUTABLE, error);
    return !failed;
}

void launch_note_exit(SubprocessResult *result, int status) {
    result->end = END_EXITED;
    result->status = status;
}

static const char *signal_name(Arena *arena, int number) {
    static const char *const NAMES[] = {
        [SIGILL] = "SIGILL",   [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",  [SIGFPE] = "SIGFPE",
        [SIGKILL] = "SIGKILL", [SIGSEGV] = "SIGSEGV", [SIGTERM] = "SIGTERM"};
    bool known = (size_t)number < COUNT_OF(NAMES) && NAMES[number];
    return known ? NAMES[number] : str_copy(arena, strsignal(number));
}

void launch_note_signal(Arena *arena, SubprocessResult *result, int number) {
    result->end = END_KILLED;
    result->status = STATUS_SIGNALLED + number;
    result->signal = number;
    result->cause = signal_name(arena, number);
}
