#include "os/subprocess/launch_windows.h"

#include "base/map.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/variables.h"
#include "os/files.h"
#include "os/system.h"

#include <stdlib.h>

static const char ENDINGS[] = ".com .exe .bat .cmd";

static const char *with_ending(Arena *arena, const char *path) {
    Strings endings = str_words(arena, ENDINGS, " ");
    EACH (ending, endings) {
        bool has_it = str_ends(str_lower(arena, path), *ending);
        const char *file = has_it ? path : str_format(arena, "%s%s", path, *ending);
        // The Store's programs are reparse points that only CreateProcess can follow.
        DWORD attributes = GetFileAttributesW(WIDE_PATH(file));
        if (attributes != INVALID_FILE_ATTRIBUTES && !(attributes & FILE_ATTRIBUTE_DIRECTORY))
            return file;
    }
    return NULL;
}

// Unlike CreateProcess, this does not look in the current folder for a bare name.
static const char *find_program(Arena *arena, const char *word, Strings variables) {
    const char *name = path_from_windows(arena, word);
    if (strchr(name, '/')) {
        const char *path = path_join(arena, system_cwd(arena), system_path_argument(arena, word));
        const char *found = with_ending(arena, path);
        return found ? found : files_info(path).kind >= FILE_REGULAR ? path : NULL;
    }
    Strings folders = path_list(arena, variable(variables, "PATH"));
    EACH (folder, folders) {
        const char *found = with_ending(arena, path_join(arena, *folder, name));
        if (found)
            return found;
    }
    return NULL;
}

static bool is_batch(Arena *arena, const char *program) {
    const char *lower = str_lower(arena, program);
    return str_ends(lower, ".bat") || str_ends(lower, ".cmd");
}

// cmd reads a batch file's command line by its own rules. NULL where a word cannot be passed at
// all.
static const char *batch_line(Arena *arena, Strings words) {
    Strings parts = {0};
    EACH (word, words) {
        if (strpbrk(*word, "\r\n"))
            return NULL;
        PUSH(arena, parts, quote_cmd(arena, *word));
    }
    return str_format(arena, "cmd.exe /d /e:on /v:off /s /c \"%s\"",
                      strings_join(arena, parts, " "));
}

static const char *program_line(Arena *arena, Strings words) {
    Strings parts = {0};
    EACH (word, words)
        PUSH(arena, parts,
             **word && !strpbrk(*word, " \t\n\v\"*?") ? *word
                                                      : quote_windows_word(arena, *word, "\\\""));
    return strings_join(arena, parts, " ");
}

static int by_name(const void *a, const void *b) {
    const wchar_t *first = *(const wchar_t *const *)a, *second = *(const wchar_t *const *)b;
    return CompareStringOrdinal(first, (int)wcscspn(first, L"="), second,
                                (int)wcscspn(second, L"="), TRUE) -
           CSTR_EQUAL;
}

// The last entry of each name, sorted as Windows wants them.
static void *variable_block(Arena *arena, Strings variables) {
    LIST(const wchar_t *) entries = {0};
    Map seen = {0};
    for (size_t i = variables.count; i-- > 0;) {
        if (map_add(arena, &seen, str_lower(arena, str_until(arena, variables.items[i], "="))))
            PUSH(arena, entries, wide_text(arena, variables.items[i]));
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, by_name);
    Buffer block = {0};
    EACH (entry, entries)
        buffer_append(arena, &block, (const char *)*entry, (wcslen(*entry) + 1) * sizeof(wchar_t));
    buffer_append(arena, &block, (const char *)L"\0", 2 * sizeof(wchar_t));
    return block.items;
}

static HANDLE inheritable(HANDLE stream) {
    HANDLE self = GetCurrentProcess(), copy = NULL;
    if (stream && stream != INVALID_HANDLE_VALUE &&
        DuplicateHandle(self, stream, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS))
        return copy;
    SECURITY_ATTRIBUTES inherit = {sizeof inherit, NULL, TRUE};
    return CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, SHARE_ALL, &inherit, OPEN_EXISTING, 0,
                       NULL);
}

static void limit_job(HANDLE job, DWORD limits) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION info = {.BasicLimitInformation.LimitFlags =
                                                     limits | JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &info, sizeof info);
}

static Launched create(Arena *arena, const Launch *how, const char *program, const char *line,
                       Strings variables) {
    HANDLE handles[] = {inheritable(how->streams[0]), inheritable(how->streams[1]),
                        inheritable(how->streams[2]), how->shared};
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW start = {{sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = handles[0],
                             .hStdOutput = handles[1], .hStdError = handles[2]},
                            arena_alloc(arena, size, 1)};
    InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
    UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles,
                              sizeof handles - (how->shared ? 0 : sizeof(HANDLE)), NULL, NULL);
    PROCESS_INFORMATION made = {0};
    bool started = CreateProcessW(
        wide_program_path(arena, program), wide_text(arena, line), NULL, NULL, TRUE,
        how->flags | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
        variable_block(arena, variables), NULL, &start.StartupInfo, &made);
    Launched launched = {.error = started ? 0 : GetLastError()};
    DeleteProcThreadAttributeList(start.lpAttributeList);
    for (size_t i = 0; i < COUNT_OF(how->streams); i++)
        CloseHandle(handles[i]);
    if (!started)
        return launched;
    launched = (Launched){made.hProcess, CreateJobObjectW(NULL, NULL)};
    limit_job(launched.job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
    AssignProcessToJobObject(launched.job, launched.process);
    ResumeThread(made.hThread);
    CloseHandle(made.hThread);
    return launched;
}

static Launched find_and_create(Arena *arena, const Subprocess *request, const Launch *how) {
    Strings variables = system_variables(arena);
    EACH (entry, request->variables)
        PUSH(arena, variables, *entry);
    if (how->variable)
        PUSH(arena, variables, how->variable);
    const char *program = find_program(arena, request->words.items[0], variables);
    if (!program)
        return (Launched){.error = ERROR_FILE_NOT_FOUND};
    program = path_normalize(arena, program);
    Strings words = strings_of(arena, path_to_windows(arena, program));
    for (size_t i = 1; i < request->words.count; i++)
        PUSH(arena, words, request->words.items[i]);
    if (!is_batch(arena, program))
        return create(arena, how, program, program_line(arena, words), variables);
    const char *line = batch_line(arena, words);
    if (!line)
        return (Launched){.error = ERROR_BAD_ARGUMENTS};
    return create(arena, how, path_join(arena, system_folder(arena), "cmd.exe"), line, variables);
}

void launch_note_failure(SubprocessResult *result, SubprocessEnd end, const char *cause) {
    result->end = end;
    result->status = STATUS_CANNOT_START;
    result->cause = cause;
}

Launched launch(Arena *arena, const Subprocess *request, Launch how, SubprocessResult *result) {
    Launched launched = find_and_create(arena, request, &how);
    if (launched.process)
        result->pid = (int)GetProcessId(launched.process);
    else
        launch_note_failure(
            result, error_kind(launched.error) == FILE_ABSENT ? END_NOT_FOUND : END_NOT_EXECUTABLE,
            error_text(arena, launched.error));
    return launched;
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

void launch_note_end(Arena *arena, Launched launched, SubprocessResult *result) {
    DWORD status = 1;
    bool ended = WaitForSingleObject(launched.process, 0) == WAIT_OBJECT_0 &&
                 GetExitCodeProcess(launched.process, &status);
    result->status = (int)status;
    result->cause = crash_name(arena, status);
    result->end = !ended ? END_TIMED_OUT : result->cause ? END_KILLED : END_EXITED;
}

void launch_finish(Launched launched, bool end_job) {
    // A process that is stuck inside the driver does not end, so the wait is bounded.
    enum { REAP_MILLISECONDS = 500 };
    if (end_job && launched.process) {
        TerminateJobObject(launched.job, 1);
        TerminateProcess(launched.process, 1);
        WaitForSingleObject(launched.process, REAP_MILLISECONDS);
    } else if (launched.job) {
        limit_job(launched.job, 0);
    }
    handle_close(launched.job);
    handle_close(launched.process);
}
