// Windows only: tells whether a command has written a phrase to standard error.
#ifndef ONGPU_OS_STDERR_SEARCH_H
#define ONGPU_OS_STDERR_SEARCH_H

#include "base/str.h"

typedef struct StderrSearch StderrSearch;

// Comes before the command starts. The phrase is ASCII, and its first character occurs in it once.
// It is found in UTF-16 too. A console or a file is read; a pipe's bytes are passed on unchanged.
StderrSearch *stderr_search_start(Arena *arena, const char *phrase);
bool stderr_search_found(const StderrSearch *search);
// Takes in the rest, which for a pipe means waiting until its last writer has gone.
void stderr_search_finish(StderrSearch *search);

#endif
