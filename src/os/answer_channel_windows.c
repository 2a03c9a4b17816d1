#include "os/answer_channel.h"

#include "os/wide_windows.h"

void answer_channel_write(Arena *arena, const char *line) {
    WidePath path = {{0}};
    GetEnvironmentVariableW(L"" ANSWER_VARIABLE, path.text, WIDE_MOST);
    HANDLE file = CreateFileW(path.text, FILE_APPEND_DATA, SHARE_ALL, NULL, OPEN_ALWAYS, 0, NULL);
    const char *text = str_format(arena, "%s\n", line);
    DWORD sent;
    WriteFile(file, text, (DWORD)strlen(text), &sent, NULL);
    CloseHandle(file);
}
