#include "observe/run.h"

#include "observe/guard/install.h"
#include "observe/guard/watch.h"

enum { STOP_MILLISECONDS = 5000, FIRST_LOOK_MILLISECONDS = 250, RAREST_LOOK_MILLISECONDS = 4000 };

typedef struct {
    const RunRequest *request;
    Foreground *foreground;
    Mailbox mailbox;
    Watch *watch;
    RunResult result;
} Guard;

static void take_event(Guard *guard) {
    Event event;
    Letter letter = mailbox_take(&guard->mailbox, &event, sizeof event);
    if (letter.handle < 0)
        return;
    // Its own idea of its number is wrong in another namespace.
    event.pid = letter.sender ? letter.sender : event.pid;
    event.error[EVENT_TEXT - 1] = event.visible_devices[EVENT_VARIABLE - 1] = 0;
    if (process_branch(event.pid) && watch_event(guard->watch, &event)) {
        const RunRequest *request = guard->request;
        guard->result.announced = request->on_fallback != NULL;
        if (request->on_fallback)
            request->on_fallback(request->context, guard->watch->findings);
        // Before the letter is closed, so that the program does no work on the CPU.
        guard->result.stopped = !request->warn_only;
        if (guard->result.stopped)
            foreground_ask_to_stop(guard->foreground);
    }
    letter_close(letter);
}

static void look_at_family(Guard *guard) {
    Arena *scratch = arena_create();
    watch_look_at(guard->watch, foreground_family(guard->foreground, scratch));
    arena_destroy(scratch);
}

static void supervise(Guard *guard) {
    int pause = FIRST_LOOK_MILLISECONDS;
    long long next_look = clock_milliseconds() + pause;
    while (!guard->result.stopped) {
        if (!guard->watch->used_gpu && clock_milliseconds() >= next_look) {
            look_at_family(guard);
            pause = pause < RAREST_LOOK_MILLISECONDS ? 2 * pause : pause;
            next_look = clock_milliseconds() + pause;
        }
        Wake wake = foreground_wait(guard->foreground, guard->mailbox.handle,
                                    guard->watch->used_gpu ? -1 : pause);
        if (wake == WAKE_ENDED)
            return;
        if (wake == WAKE_READABLE)
            take_event(guard);
    }
}

static void start(Arena *arena, Guard *guard) {
    Strings variables = {0}, command = guard->request->command;
    RunResult *result = &guard->result;
    result->error = audit_install(arena, &guard->mailbox, command.items[0], &variables);
    if (result->error)
        return;
    const char *reason = foreground_start(guard->foreground, (Subprocess){command, variables});
    if (reason)
        result->error = SAY(arena, MSG_RUN_CANNOT_START, command.items[0], reason);
}

// The findings refer to the watch's sightings, so those last as long as the arena.
static void release_watch(void *watch) {
    watch_release(watch);
}

RunResult run_guarded(Arena *arena, const RunRequest *request) {
    if (!processes_are_visible())
        return (RunResult){text_of(MSG_RUN_NO_PROC)};
    Guard guard = {request, foreground_prepare(arena)};
    guard.mailbox = mailbox_open(arena);
    if (guard.mailbox.error)
        return (RunResult){guard.mailbox.error};
    guard.watch = NEW(arena, Watch);
    guard.watch->arena = arena;
    arena_defer(arena, release_watch, guard.watch);
    RunResult *result = &guard.result;
    start(arena, &guard);
    if (!result->error)
        supervise(&guard);
    // No process may wait for an answer from here on.
    mailbox_close(arena, &guard.mailbox);
    if (result->stopped)
        foreground_enforce_stop(guard.foreground, STOP_MILLISECONDS);
    bool survivors;
    result->ending = foreground_finish(guard.foreground, &survivors);
    // The loader would complain in every program that a survivor starts, were the library gone.
    if (!survivors)
        mailbox_remove(arena, &guard.mailbox);
    if (!result->error)
        watch_conclude(guard.watch, result->ending.status == 0);
    result->used_gpu = guard.watch->used_gpu;
    result->fell_back = guard.watch->fell_back;
    result->findings = guard.watch->findings;
    return *result;
}
