#include "os/interrupt.h"

#include "os/wide_windows.h"

#include <stdatomic.h>

static atomic_bool pending, held;
static int holds;

// Runs on a thread of its own. Where the window is being closed, the process ends once this
// returns.
static BOOL WINAPI note(DWORD event) {
    enum { PAUSE_MILLISECONDS = 20 };
    pending = true;
    while (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT && held)
        Sleep(PAUSE_MILLISECONDS);
    return TRUE;
}

void interrupt_hold(void) {
    holds++;
    if (!atomic_exchange(&held, true))
        SetConsoleCtrlHandler(note, TRUE);
}

void interrupt_release(void) {
    if (--holds)
        return;
    held = false;
    SetConsoleCtrlHandler(note, FALSE);
    pending = false;
}

bool interrupt_pending(void) {
    return pending;
}
