#include "os/interrupt.h"

#include "base/arena.h"

#include <signal.h>

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction earlier[COUNT_OF(SIGNALS)];
static volatile sig_atomic_t pending;
static int holds;

static void note(int number) {
    pending = number;
}

void interrupt_hold(void) {
    if (holds++)
        return;
    const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        sigaction(SIGNALS[i], NULL, &earlier[i]);
        if (earlier[i].sa_handler != SIG_IGN) // as under nohup
            sigaction(SIGNALS[i], &action, NULL);
    }
}

void interrupt_release(void) {
    if (--holds)
        return;
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaction(SIGNALS[i], &earlier[i], NULL);
    pending = 0;
}

bool interrupt_pending(void) {
    return pending != 0;
}
