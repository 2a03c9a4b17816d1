#include "os/stderr_search.h"

#include "os/wide_windows.h"

#include <limits.h>
#include <stdatomic.h>

enum { PAUSE_MS = 50, CHUNK = 64 * 1024, RECENT_ROWS = 300, LEAD = 64 };

struct StderrSearch {
    const char *phrase;
    size_t matched;
    const char *old_screen;          // NULL unless standard error is a console
    HANDLE errors, source, entrance; // the command writes to `entrance` in place of a pipe
    HANDLE thread, ended;
    atomic_bool found;
};

static void read_source(StderrSearch *search) {
    char chunk[CHUNK];
    for (DWORD got, sent; ReadFile(search->source, chunk, sizeof chunk, &got, NULL);) {
        for (DWORD i = 0; i < got && !search->found; i++) {
            if (chunk[i])
                search->matched = chunk[i] == search->phrase[search->matched]
                                      ? search->matched + 1
                                      : chunk[i] == search->phrase[0];
            search->found = !search->phrase[search->matched];
        }
        if (search->entrance ? got && !WriteFile(search->errors, chunk, got, &sent, NULL) : !got)
            return;
    }
}

// The last rows up to the cursor's, without breaks, so that a wrapped line is whole.
static const char *screen_text(Arena *arena, HANDLE console, int most_rows) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(console, &screen))
        return NULL;
    int end = screen.dwCursorPosition.Y + 1, rows = end < most_rows ? end : most_rows;
    DWORD length = (DWORD)rows * (DWORD)screen.dwSize.X;
    wchar_t *text = arena_alloc(arena, length + 1, sizeof(wchar_t));
    COORD start = {0, (SHORT)(end - rows)};
    return ReadConsoleOutputCharacterW(console, text, length, start, &length)
               ? narrow_slice(arena, text, length)
               : NULL;
}

// What leads up to the phrase, such as a log's time, tells it from one that was there before.
static void read_screen(StderrSearch *search) {
    Arena *arena = arena_create();
    const char *text = screen_text(arena, search->errors, RECENT_ROWS);
    for (const char *at = text; at && (at = strstr(at, search->phrase)); at++) {
        const char *lead = at - text > LEAD ? at - LEAD : text;
        if (!str_contains(search->old_screen,
                          str_format(arena, "%.*s%s", (int)(at - lead), lead, search->phrase)))
            search->found = true;
    }
    arena_destroy(arena);
}

static DWORD WINAPI keep_searching(void *argument) {
    StderrSearch *search = argument;
    for (bool last = false; !last && !search->found;) {
        last = search->entrance || WaitForSingleObject(search->ended, PAUSE_MS) != WAIT_TIMEOUT;
        (search->old_screen ? read_screen : read_source)(search);
    }
    handle_close(search->source); // where the pipe's reader has gone, the command learns it so
    return 0;
}

StderrSearch *stderr_search_start(Arena *arena, const char *phrase) {
    StderrSearch *search = arena_alloc(arena, 1, sizeof *search);
    search->phrase = phrase;
    search->errors = GetStdHandle(STD_ERROR_HANDLE);
    DWORD kind = GetFileType(search->errors);
    if (kind == FILE_TYPE_DISK) {
        HANDLE file = ReOpenFile(search->errors, GENERIC_READ, SHARE_ALL, 0);
        if (file != INVALID_HANDLE_VALUE &&
            SetFilePointerEx(file, (LARGE_INTEGER){0}, NULL, FILE_END))
            search->source = file;
    } else if (kind == FILE_TYPE_CHAR) {
        search->old_screen = screen_text(arena, search->errors, SHRT_MAX);
    } else if (kind == FILE_TYPE_PIPE &&
               !CreatePipe(&search->source, &search->entrance, NULL, CHUNK)) {
        search->source = search->entrance = NULL;
    }
    if (!search->source && !search->old_screen)
        return search;
    search->ended = CreateEventW(NULL, TRUE, FALSE, NULL);
    search->thread = CreateThread(NULL, 0, keep_searching, search, 0, NULL);
    if (search->thread && search->entrance) // the C library keeps its own handle for ongpu's output
        SetStdHandle(STD_ERROR_HANDLE, search->entrance);
    return search;
}

bool stderr_search_found(const StderrSearch *search) {
    return search->found;
}

void stderr_search_finish(StderrSearch *search) {
    if (!search->thread)
        return;
    SetStdHandle(STD_ERROR_HANDLE, search->errors);
    handle_close(search->entrance);
    SetEvent(search->ended);
    WaitForSingleObject(search->thread, INFINITE);
    handle_close(search->thread);
    handle_close(search->ended);
}
