// Single values in small text files: pyvenv.cfg, /proc entries, version.py.
#ifndef ONGPU_SOURCE_SETTINGS_H
#define ONGPU_SOURCE_SETTINGS_H

#include "source/source.h"

// The value on the first line that reads `key`, `separator`, value; NULL if none does.
const char *setting_in(Arena *arena, const char *text, const char *key, char separator);
// The same where a later line overrides an earlier one.
const char *last_setting_in(Arena *arena, const char *text, const char *key, char separator);
// The string in a Python file's first `name = "..."`; NULL for None, or if there is none.
const char *python_string_in(Arena *arena, const char *code, const char *name);
// A file's first line without the space around it, or NULL.
const char *first_line_of(const Source *source, const char *path);

#endif
