// A running process, as the system shows it.
#ifndef ONGPU_MACHINE_LIVE_H
#define ONGPU_MACHINE_LIVE_H

#include "source/source.h"

typedef struct {
    const char *error;
    const char *root; // where its filesystem can be read, or NULL where it is ours
    const char *cwd;
    const char *executable; // with every link resolved
    const char *command;    // the name that it was started by
    Strings variables;      // those it started with, which are the ones that the loader read
    Strings mapped;         // the libraries in its memory
} LiveProcess;

LiveProcess live_process(const Source *source, int pid);
// The libraries in the text of one of Linux's maps files, each once.
Strings live_mapped_libraries(Arena *arena, const char *maps);
// The libraries in this process's own memory.
Strings live_own_libraries(Arena *arena);
// The path that it was started by: for Python, the link that tells which environment it is.
// `fs` is the process's own.
const char *live_program(const Source *source, const LiveProcess *process);

#endif
