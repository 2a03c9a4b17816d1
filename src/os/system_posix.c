#include "os/system.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

Strings system_start(Arena *arena, int argc, char **argv) {
    Strings words = {0};
    for (int i = 1; i < argc; i++)
        PUSH(arena, words, argv[i]);
    return words;
}

const char *system_path_argument(Arena *arena, const char *word) {
    (void)arena;
    return word;
}

const char *system_folder(Arena *arena) {
    (void)arena;
    return NULL;
}

Strings system_variables(Arena *arena) {
    Strings entries = {0};
    for (char **entry = environ; *entry; entry++)
        PUSH(arena, entries, *entry);
    return entries;
}

const char *system_cwd(Arena *arena) {
    char path[PATH_MAX];
    return getcwd(path, sizeof path) ? str_copy(arena, path) : "/";
}

enum { NANOSECONDS = 1000000000 };

int64_t system_time(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return (int64_t)now.tv_sec * NANOSECONDS + now.tv_nsec;
}

const char *system_time_text(Arena *arena, int64_t time) {
    time_t seconds = time / NANOSECONDS;
    struct tm local;
    char text[32] = "";
    if (localtime_r(&seconds, &local))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M", &local);
    return str_copy(arena, text);
}

bool system_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

static const char *lost_mapping_message;
static int lost_mapping_status;

static void on_lost_mapping(int signal_number) {
    (void)signal_number;
    ssize_t written = write(STDERR_FILENO, lost_mapping_message, strlen(lost_mapping_message));
    (void)written;
    _exit(lost_mapping_status);
}

void system_exit_on_lost_mapping(const char *message, int status) {
    lost_mapping_message = message;
    lost_mapping_status = status;
    struct sigaction action = {.sa_handler = on_lost_mapping};
    sigaction(SIGBUS, &action, NULL);
}

void system_die_at_fault(void) {
    signal(SIGBUS, SIG_DFL);
}

void system_exit_at_once(int status) {
    fflush(NULL);
    _exit(status);
}

int system_processor_count(void) {
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

const char *system_own_program(void) {
    return "/proc/self/exe";
}
