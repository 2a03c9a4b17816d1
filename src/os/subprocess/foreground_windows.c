// Windows has no signals to pass on: Ctrl-C reaches every process of the console by itself.
#include "os/interrupt.h"
#include "os/subprocess/launch_windows.h"

struct Foreground {
    Arena *arena;
    SubprocessResult result;
    Launched command;
};

Foreground *foreground_prepare(Arena *arena) {
    interrupt_hold();
    return arena_copy(arena, &(Foreground){arena, {0, "", "", ""}}, sizeof(Foreground));
}

const char *foreground_start(Foreground *foreground, Subprocess request) {
    Launch how = {{GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                   GetStdHandle(STD_ERROR_HANDLE)},
                  .flags = CREATE_DEFAULT_ERROR_MODE};
    foreground->command = launch(foreground->arena, &request, how, &foreground->result);
    return foreground->result.cause;
}

Wake foreground_wait(Foreground *foreground, int handle, int milliseconds) {
    (void)handle;
    DWORD limit = milliseconds < 0 ? INFINITE : (DWORD)milliseconds;
    return WaitForSingleObject(foreground->command.process, limit) == WAIT_TIMEOUT ? WAKE_NOTHING
                                                                                   : WAKE_ENDED;
}

Pids foreground_family(const Foreground *foreground, Arena *arena) {
    enum { MOST = 4096 };
    DWORD size = sizeof(JOBOBJECT_BASIC_PROCESS_ID_LIST) + MOST * sizeof(ULONG_PTR);
    JOBOBJECT_BASIC_PROCESS_ID_LIST *list = arena_alloc(arena, size, 1);
    QueryInformationJobObject(foreground->command.job, JobObjectBasicProcessIdList, list, size,
                              NULL);
    const ULONG_PTR *numbers = list->ProcessIdList;
    Pids family = {0};
    for (DWORD i = 0; i < list->NumberOfProcessIdsInList; i++)
        PUSH(arena, family, (int)numbers[i]);
    return family;
}

// A console program cannot be asked without asking every other one on its console.
void foreground_ask_to_stop(Foreground *foreground) {
    TerminateJobObject(foreground->command.job, 1);
}

void foreground_enforce_stop(Foreground *foreground, int milliseconds) {
    if (foreground_wait(foreground, -1, milliseconds) != WAKE_ENDED)
        TerminateProcess(foreground->command.process, 1);
}

SubprocessResult foreground_finish(Foreground *foreground, bool *survivors) {
    *survivors = false;
    if (foreground->command.process) {
        foreground_wait(foreground, -1, -1);
        launch_note_end(foreground->arena, foreground->command, &foreground->result);
        *survivors = foreground_family(foreground, foreground->arena).count > 0;
    }
    launch_finish(foreground->command, false);
    return foreground->result;
}

void foreground_die_by(int signal_number) {
    ExitProcess((UINT)signal_number);
}
