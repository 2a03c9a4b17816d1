// A Python program as the target, and the environment that would run it.
#ifndef ONGPU_TARGET_SCRIPT_H
#define ONGPU_TARGET_SCRIPT_H

#include "python/notebook.h"
#include "target/target.h"

typedef enum {
    SCRIPT_FILE,
    SCRIPT_NOTEBOOK,
    SCRIPT_CONSOLE,
    SCRIPT_MODULE,
    SCRIPT_PACKAGE
} ScriptKind;

struct Script {
    ScriptKind kind;
    const char *path;    // NULL where it has no file, and `text` starts it
    const char *text;    // NULL where that is the file's
    const char *folder;  // the first of its search path, or NULL
    const char *package; // that a module is run in, or NULL
    Notebook notebook;
    Strings variables; // that its kernel sets
};

// What the command line says of the target. Any may be NULL.
typedef struct {
    const char *argument, *module, *python;
} TargetWords;

// As target_resolve, and also for a Python program.
Target target_resolve_words(BinaryStore *store, Strings variables, TargetWords words);
// The words that name it again, quoted for the shell.
const char *target_quoted(Arena *arena, const Target *target);
// What reports call the environment that it is, or that it runs in.
const char *target_environment_path(const Target *target);
const char *script_kind_name(ScriptKind kind);

#endif
