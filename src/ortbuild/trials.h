// What every part of the preflight works with: this machine, and a folder to try programs in.
#ifndef ONGPU_ORTBUILD_TRIALS_H
#define ONGPU_ORTBUILD_TRIALS_H

#include "finding/finding.h"
#include "ortbuild/request.h"
#include "os/subprocess.h"
#include "target/survey.h"

typedef struct {
    Arena *arena;
    const Source *source;
    Survey *survey;
    const BuildRequest *request;
    const Host *host;
    LIST(int) architectures; // ascending
    const char *scratch;
    Map outcomes;
} Trials;

#define WORDS(arena, ...)                                                                          \
    trial_words((arena), (const char *const[]){__VA_ARGS__},                                       \
                sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *))
// Leaves out NULL.
Strings trial_words(Arena *arena, const char *const *words, size_t count);

// Runs a command with its messages in English; the same command runs only once.
SubprocessResult trial_command(Trials *trials, Strings words);
// The path of a scratch file. `text` is what it is to hold, or NULL for a compiler's output.
const char *trial_file(Trials *trials, const char *name, const char *text);
// The line of a failed trial that says most.
const char *trial_complaint(Arena *arena, SubprocessResult result);

const char *trial_variable(const Trials *trials, const char *name);
// A command's name or a path, as an absolute path with its last link kept; NULL if it cannot run.
const char *trial_program(const Trials *trials, const char *name);
// The programs on PATH that match `pattern`, which may hold a '*'.
Strings trial_programs(const Trials *trials, const char *pattern);

// A fault that will stop the build, and one that may.
Finding *build_error(Arena *arena, Findings *findings, Code code, const char *subject,
                     const char *message);
Finding *build_warning(Arena *arena, Findings *findings, Code code, const char *subject,
                       const char *message);
void findings_append(Arena *arena, Findings *findings, Findings more);
// For comparing choices: 0 without faults, and one error outweighs the warnings.
int findings_weight(Findings findings);

#endif
