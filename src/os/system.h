// This process and the processor that it runs on.
#ifndef ONGPU_OS_SYSTEM_H
#define ONGPU_OS_SYSTEM_H

#include "base/str.h"

#include <stdint.h>
#include <stdio.h>

// What the loader asks of the processor when it picks among optimised copies of a library.
typedef struct {
    int x86_level;  // 1 to 4, as in x86-64-v3; 0 on another architecture
    bool x86_intel; // glibc names Intel's processors apart
    bool arm_atomics;
} Processor;

Processor system_processor(void);
int system_processor_count(void);
// A path that starts this very program again.
const char *system_own_program(void);
// Comes first in main. Returns the arguments as UTF-8.
Strings system_start(Arena *arena, int argc, char **argv);
// An argument that may be a path, in the form of base/path.h.
const char *system_path_argument(Arena *arena, const char *word);
// Windows' System32; NULL elsewhere.
const char *system_folder(Arena *arena);
Strings system_variables(Arena *arena);
const char *system_cwd(Arena *arena);
// Nanoseconds since 1970, by the clock that files get their times from.
int64_t system_time(void);
// Such a time in the local zone, as "2025-01-31 14:05".
const char *system_time_text(Arena *arena, int64_t time);
bool system_is_terminal(FILE *stream);
// A mapped file that shrinks while it is read would crash the process. This prints `message` and
// exits with `status` instead.
void system_exit_on_lost_mapping(const char *message, int status);
// For a child: lets any fault kill it, whatever the function above has set.
void system_die_at_fault(void);
// Ends this process without the libraries' slow teardown.
_Noreturn void system_exit_at_once(int status);

#endif
