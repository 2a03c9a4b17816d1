// A descriptor does not survive the launcher of a venv, so a probe appends its answer to a file.
#include "os/probe_runner.h"

#include "base/path.h"
#include "os/disk.h"
#include "os/launch_windows.h"

#include <stdio.h>

#define ANSWER_VARIABLE "ONGPU_ANSWER"

struct Runner {
    Launched child;
    Inlet output;
    const char *folder, *answer;
};

int runner_processors(void) {
    return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

const char *runner_start(Arena *arena, ProbeRun *run) {
    ProbeProcess *process = run->process;
    struct Runner *runner = run->runner = NEW(arena, struct Runner);
    const char *problem;
    runner->folder = probe_make_folder(arena, &problem);
    if (problem)
        return problem;
    runner->answer = path_join(arena, runner->folder, "answer");
    runner->output = inlet_open();
    Launch request = {process->words, .streams = {NULL, runner->output.write, runner->output.write},
                      .flags = CREATE_NEW_PROCESS_GROUP}; // out of reach of Ctrl-C
    EACH (entry, process->variables)
        PUSH(arena, request.variables, *entry);
    PUSH(arena, request.variables, str_format(arena, ANSWER_VARIABLE "=%s", runner->answer));
    runner->child = launch(arena, request);
    process->pid = (int)runner->child.pid;
    if (runner->child.process)
        return NULL;
    inlet_close(arena, &runner->output, 0);
    disk_remove_tree(arena, runner->folder);
    return launch_problem(arena, process->words.items[0], runner->child.error);
}

void runner_wait(const ProbeRun *runs, int count) {
    HANDLE processes[MOST_PROBES_AT_ONCE];
    for (int i = 0; i < count; i++)
        processes[i] = runs[i].runner->child.process;
    WaitForMultipleObjects((DWORD)count, processes, FALSE, PROBE_TICK_MS);
}

// NULL for a status that a program chose itself.
static const char *crash_name(Arena *arena, DWORD status) {
    static const struct {
        DWORD status;
        const char *name;
    } NAMES[] = {
        {0xC0000005, "ACCESS_VIOLATION"},     {0xC000001D, "ILLEGAL_INSTRUCTION"},
        {0xC00000FD, "STACK_OVERFLOW"},       {0xC0000135, "DLL_NOT_FOUND"},
        {0xC0000139, "ENTRYPOINT_NOT_FOUND"}, {0xC0000374, "HEAP_CORRUPTION"},
        {0xC0000409, "STACK_BUFFER_OVERRUN"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (NAMES[i].status == status)
            return str_format(arena, "0x%08lX (%s)", status, NAMES[i].name);
    }
    return status >> 28 == 0xC || status >> 28 == 0xE ? str_format(arena, "0x%08lX", status) : NULL;
}

bool runner_finish(Arena *arena, ProbeRun *run, bool overdue) {
    ProbeProcess *process = run->process;
    struct Runner *runner = run->runner;
    inlet_collect(arena, &runner->output, PROBE_MOST_KEPT);
    DWORD status = 0;
    bool ended = WaitForSingleObject(runner->child.process, 0) == WAIT_OBJECT_0 &&
                 GetExitCodeProcess(runner->child.process, &status);
    if (!ended && !overdue)
        return false;
    launch_finish(runner->child, true);
    process->status = (int)status;
    process->signal = crash_name(arena, status);
    process->end = !ended ? PROBE_TIMED_OUT : process->signal ? PROBE_KILLED : PROBE_EXITED;
    process->output = inlet_close(arena, &runner->output, PROBE_MOST_KEPT);
    FileInfo info;
    FileStream file = {files_open(runner->answer, &info)};
    char *answer = arena_alloc(arena, file.handle < 0 ? 1 : info.size + 1, 1);
    if (file.handle >= 0) {
        files_read(file.handle, answer, info.size);
        file_stream_close(&file);
    }
    process->answer = str_replace(arena, answer, "\r\n", "\n");
    disk_remove_tree(arena, runner->folder);
    return true;
}

// For the texts that last as long as the process.
static Arena *lasting_arena(void) {
    static Arena *arena;
    arena = arena ? arena : arena_create();
    return arena;
}

const char *probe_own_program(void) {
    static const char *program;
    WidePath path;
    if (!program && GetModuleFileNameW(NULL, path.text, WIDE_MOST))
        program = narrow_path(lasting_arena(), path.text);
    return program ? program : "ongpu.exe";
}

// The folder for temporary files is its user's alone.
const char *probe_make_folder(Arena *arena, const char **problem) {
    enum { TRIES = 100 };
    static unsigned count;
    WidePath wide = {{0}};
    GetTempPathW(WIDE_MOST, wide.text);
    const char *top = path_normalize(arena, narrow_path(arena, wide.text));
    for (int tried = 0; tried < TRIES; tried++) {
        const char *name = str_format(arena, "ongpu-%lx-%llx-%u", GetCurrentProcessId(),
                                      GetTickCount64(), ++count);
        const char *folder = path_join(arena, top, name);
        *problem = NULL;
        if (CreateDirectoryW(WIDE_PATH(folder), NULL))
            return folder;
        if (GetLastError() != ERROR_ALREADY_EXISTS)
            break;
    }
    *problem = str_format(arena, "%s: %s", top, error_text(arena, GetLastError()));
    return NULL;
}

static LONG WINAPI die(EXCEPTION_POINTERS *fault) {
    TerminateProcess(GetCurrentProcess(), fault->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

void probe_become_mortal(void) {
    SetUnhandledExceptionFilter(die);
}

void probe_answer(const char *line) {
    Arena *arena = lasting_arena();
    WidePath path = {{0}};
    GetEnvironmentVariableW(L"" ANSWER_VARIABLE, path.text, WIDE_MOST);
    HANDLE file = CreateFileW(path.text, FILE_APPEND_DATA, SHARE_ALL, NULL, OPEN_ALWAYS, 0, NULL);
    const char *text = str_format(arena, "%s\n", line);
    DWORD sent;
    WriteFile(file, text, (DWORD)strlen(text), &sent, NULL);
    CloseHandle(file);
}

void probe_exit(int status) {
    fflush(NULL);
    TerminateProcess(GetCurrentProcess(), (UINT)status);
    ExitProcess((UINT)status);
}

const char *probe_loader_error(const char *path) {
    DWORD error = GetLastError();
    return str_trim(lasting_arena(), launch_problem(lasting_arena(), path, error));
}
