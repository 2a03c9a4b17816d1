// Which of several children runs when.
#include "os/interrupt.h"
#include "os/subprocess/running.h"
#include "os/system.h"

enum { LEAST_AT_ONCE = 6 }; // much of a child's time is spent waiting for the driver

static bool has_room(Running *const *active, int count, const Subprocess *request) {
    int in_lane = 0;
    for (int i = 0; i < count; i++)
        in_lane += active[i]->request.lane == request->lane;
    return (count < LEAST_AT_ONCE || (count < system_processor_count() && count < MOST_AT_ONCE)) &&
           (!in_lane || in_lane < request->lane_width);
}

SubprocessResult *subprocess_run_all(Arena *arena, Subprocesses requests) {
    Running **started = arena_alloc(arena, requests.count + 1, sizeof(Running *));
    Running *active[MOST_AT_ONCE];
    int count = 0;
    for (;;) {
        for (size_t i = 0; i < requests.count; i++) {
            if (started[i] || interrupt_pending() || !has_room(active, count, &requests.items[i]))
                continue;
            started[i] = subprocess_start(arena, requests.items[i]);
            if (started[i]->child)
                active[count++] = started[i];
        }
        if (!count)
            break;
        child_wait(active, count, true);
        for (int i = count; i-- > 0;) {
            if (running_advance(active[i]))
                active[i] = active[--count];
        }
    }
    SubprocessResult *results = arena_alloc(arena, requests.count + 1, sizeof *results);
    for (size_t i = 0; i < requests.count; i++)
        results[i] = started[i] ? started[i]->result : (SubprocessResult){0, "", "", ""};
    return results;
}
