// Keeps text from a user or a disk as text: on a terminal, in JSON and in a shell.
#ifndef ONGPU_BASE_QUOTE_H
#define ONGPU_BASE_QUOTE_H

#include "base/str.h"

// Writes control characters, direction overrides and bytes that are not UTF-8 as \xNN.
const char *quote_terminal(Arena *arena, const char *text);
// Writes only the bytes that are not UTF-8 as \xNN.
const char *quote_invalid_utf8(Arena *arena, const char *text);
// One word for the user's shell (base/shell.h) that stands for exactly `text`, and that
// quote_terminal leaves alone. cmd cannot spell a control character, so there it stays as \xNN.
const char *quote_shell(Arena *arena, const char *text);
// The same for the first word of a command, which PowerShell marks where it is quoted.
const char *quote_program(Arena *arena, const char *program);
// Arguments, and a program with its arguments.
const char *quote_words(Arena *arena, Strings words);
const char *quote_command(Arena *arena, Strings words);

// For scripts of one language, whatever the user's shell is.
const char *quote_powershell_string(Arena *arena, const char *text);
const char *quote_cmd(Arena *arena, const char *text);
const char *quote_cmd_percent(Arena *arena, const char *text);

// A word of a Windows command line, as a C program reads it. `quote` stands for each '"' in it.
const char *quote_windows_word(Arena *arena, const char *text, const char *quote);
Strings split_windows_words(Arena *arena, const char *line);

#endif
