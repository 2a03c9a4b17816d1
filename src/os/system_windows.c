#include "os/system.h"

#include "base/path.h"
#include "os/wide_windows.h"

#include <ctype.h>
#include <time.h>

// The C library's own reading of the command line, which its headers do not declare.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __wgetmainargs(int *count, wchar_t ***words, wchar_t ***variables, int expand, int *mode);

Strings system_start(Arena *arena, int argc, char **argv) {
    (void)argv;
    // No message box may wait for a click, here or in a probe.
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    setvbuf(stderr, NULL, _IONBF, 0);
    wchar_t **wide = NULL, **variables = NULL;
    int mode = 0;
    __wgetmainargs(&argc, &wide, &variables, 0, &mode);
    Strings words = {0};
    for (int i = 1; wide && i < argc; i++)
        PUSH(arena, words, narrow_text(arena, wide[i]));
    return words;
}

const char *system_path_argument(Arena *arena, const char *word) {
    // The backslash of "C:\my folder\" takes the closing quote for a character.
    if (str_ends(word, "\"") && strchr(word, '"')[1] == '\0')
        word = str_until(arena, word, "\"");
    const char *path = path_from_windows(arena, word);
    bool partial = *word == '\\'
                       ? path_root_length(path) == 1
                       : isalpha((unsigned char)*path) && path[1] == ':' && path[2] != '/';
    WidePath full;
    DWORD length =
        partial ? GetFullPathNameW(wide_text(arena, word), WIDE_MOST, full.text, NULL) : 0;
    return length && length < WIDE_MOST ? narrow_path(arena, full.text) : path;
}

Strings system_variables(Arena *arena) {
    wchar_t *block = GetEnvironmentStringsW();
    Strings entries = narrow_variables(arena, block);
    FreeEnvironmentStringsW(block);
    return entries;
}

const char *system_cwd(Arena *arena) {
    WidePath path;
    return GetCurrentDirectoryW(WIDE_MOST, path.text) ? narrow_path(arena, path.text) : "C:/";
}

const char *system_folder(Arena *arena) {
    WidePath path;
    return GetSystemDirectoryW(path.text, WIDE_MOST) ? narrow_path(arena, path.text) : NULL;
}

int64_t system_time(void) {
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return nanoseconds_of(now);
}

const char *system_time_text(Arena *arena, int64_t time) {
    time_t seconds = time / 1000000000;
    struct tm local;
    char text[32] = "";
    if (localtime_s(&local, &seconds) == 0)
        strftime(text, sizeof text, "%Y-%m-%d %H:%M", &local);
    return str_copy(arena, text);
}

// isatty would take NUL for a terminal too.
bool system_is_terminal(FILE *stream) {
    DWORD mode;
    return _fileno(stream) >= 0 && GetConsoleMode(handle_of(_fileno(stream)), &mode);
}

static const char *lost_mapping_message;
static int lost_mapping_status;

// A mapped file cannot shrink here, but its drive can go away.
static LONG WINAPI on_fault(EXCEPTION_POINTERS *fault) {
    if (fault->ExceptionRecord->ExceptionCode == EXCEPTION_IN_PAGE_ERROR) {
        fputs(lost_mapping_message, stderr);
        TerminateProcess(GetCurrentProcess(), (UINT)lost_mapping_status);
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

void system_exit_on_lost_mapping(const char *message, int status) {
    lost_mapping_message = message;
    lost_mapping_status = status;
    SetUnhandledExceptionFilter(on_fault);
}

static LONG WINAPI die(EXCEPTION_POINTERS *fault) {
    TerminateProcess(GetCurrentProcess(), fault->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

void system_die_at_fault(void) {
    SetUnhandledExceptionFilter(die);
}

void system_exit_at_once(int status) {
    fflush(NULL);
    TerminateProcess(GetCurrentProcess(), (UINT)status);
    ExitProcess((UINT)status);
}

int system_processor_count(void) {
    return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

const char *system_own_program(void) {
    static const char *program;
    WidePath path;
    if (!program && GetModuleFileNameW(NULL, path.text, WIDE_MOST))
        program = narrow_path(arena_create(), path.text); // lasts as long as the process
    return program ? program : "ongpu.exe";
}
