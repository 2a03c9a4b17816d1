#include "os/input.h"

#include "os/files.h"
#include "os/wide_windows.h"

static void release(void *input) {
    CloseHandle(LongToHandle(((Input *)input)->handle));
}

Input *input_open(Arena *arena, const char *path) {
    Input *input = NEW(arena, Input);
    bool folder = path && files_info(path).kind == FILE_FOLDER;
    HANDLE handle = !path    ? GetStdHandle(STD_INPUT_HANDLE)
                    : folder ? NULL
                             : handle_open(path, GENERIC_READ, 0);
    input->handle = HandleToLong(handle);
    if (path && !handle)
        input->problem = file_problem(folder ? FILE_FOLDER : error_kind(GetLastError()));
    else if (path)
        arena_defer(arena, release, input);
    return input;
}

// What is typed or pasted comes as UTF-16. Ctrl-D or Ctrl-Z at the start of a line ends it.
static size_t read_console(HANDLE console, char *buffer, size_t size) {
    enum { CONTROL_D = 0x04, CONTROL_Z = 0x1a, MOST_BYTES_EACH = 3 };
    wchar_t wide[4096];
    DWORD got = 0, room = (DWORD)(size / MOST_BYTES_EACH);
    CONSOLE_READCONSOLE_CONTROL wake = {sizeof wake, .dwCtrlWakeupMask = 1 << CONTROL_D};
    if (!ReadConsoleW(console, wide, room < COUNT_OF(wide) ? room : COUNT_OF(wide), &got, &wake) ||
        !got || wide[0] == CONTROL_D || wide[0] == CONTROL_Z)
        return 0;
    return (size_t)WideCharToMultiByte(CP_UTF8, 0, wide, (int)got, buffer, (int)size, NULL, NULL);
}

size_t input_read(Input *input, char *buffer, size_t size) {
    HANDLE handle = LongToHandle(input->handle);
    DWORD got = 0, mode;
    if (input->problem)
        return 0;
    if (GetConsoleMode(handle, &mode))
        return read_console(handle, buffer, size);
    if (!ReadFile(handle, buffer, (DWORD)size, &got, NULL) && GetLastError() != ERROR_BROKEN_PIPE &&
        GetLastError() != ERROR_HANDLE_EOF)
        input->problem = file_problem(FILE_UNREADABLE);
    return got;
}
