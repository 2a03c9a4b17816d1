// What the Windows files of os/ share: UTF-16 text and paths, handles, and the system's errors.
#ifndef ONGPU_OS_WIDE_WINDOWS_H
#define ONGPU_OS_WIDE_WINDOWS_H

#include "os/files.h"
#include "text/text.h"

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <windows.h>

enum { WIDE_MOST = 32768 }; // characters in a path, a command line or a variable
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

wchar_t *wide_text(Arena *arena, const char *text);
char *narrow_text(Arena *arena, const wchar_t *text);
char *narrow_slice(Arena *arena, const wchar_t *text, size_t length);
const char *narrow_path(Arena *arena, const wchar_t *path);
// Text that another program wrote, in UTF-8 or else in the system's code page, with plain "\n".
const char *narrow_output(Arena *arena, const char *bytes);
// The entries of a block of variables, without cmd's hidden ones.
Strings narrow_variables(Arena *arena, const wchar_t *block);

typedef struct {
    wchar_t text[WIDE_MOST];
} WidePath;

// The \\?\ form, which no length limits. It is empty, and so names nothing, for a path without a
// drive, such as /usr. WIDE_PATH's result lasts to the end of the enclosing block.
const wchar_t *wide_path(WidePath *room, const char *path);
#define WIDE_PATH(path) wide_path(&(WidePath){{0}}, (path))
// The form that programs and libraries expect for their own paths: \\?\ only where it is needed.
const wchar_t *wide_program_path(Arena *arena, const char *path);

// Opens a file or folder that exists, and stands in no other process's way. NULL where it fails.
HANDLE handle_open(const char *path, DWORD access, DWORD flags);
HANDLE handle_of(int descriptor);
// Closes it unless it is NULL, and keeps the last error.
void handle_close(HANDLE handle);
// Whether this is a symbolic link or a junction; it must be open with FILE_FLAG_OPEN_REPARSE_POINT.
bool handle_is_link(HANDLE handle);
int64_t nanoseconds_of(FILETIME time);

FileKind error_kind(DWORD error);
const char *error_text(Arena *arena, DWORD error);
// `action` with the path and the last error.
const char *error_about(Arena *arena, Message action, const char *path);

#endif
