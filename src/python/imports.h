// The import statements of one Python file, read without running it.
#ifndef ONGPU_PYTHON_IMPORTS_H
#define ONGPU_PYTHON_IMPORTS_H

#include "python/statements.h"

// From the surest to run, and to end the program where it fails, to the least.
typedef enum {
    IMPORT_CERTAIN,
    IMPORT_CAUGHT,      // in a `try`
    IMPORT_CONDITIONAL, // under a condition, or in a loop or a handler
    IMPORT_DEFERRED,    // in a function
    IMPORT_NEVER,       // only for a type checker, or where the file runs as a script
} ImportCertainty;

typedef struct {
    const char *module; // dotted; "" in `from . import x`
    int level;          // the number of dots before it
    Strings names;      // of `from module import names`
    Strings aliases;    // what each of those is bound to; for `import module`, the one after `as`
    bool is_from, is_star;
    ImportCertainty certainty;
    bool for_checkers; // under a condition that names TYPE_CHECKING
    const char *start; // in the text
} ImportStatement;

typedef LIST(ImportStatement) ImportStatements;

// Adds what one `import` or `from` statement imports. False where it is malformed.
bool imports_of_statement(Arena *arena, const Statement *statement, ImportStatements *imports);
// All of a file's, judged by the blocks around them alone. Its tree goes in `scratch`.
ImportStatements imports_scan(Arena *arena, Arena *scratch, const char *code, LiteralSink literals);
// The module that it names, from a file of `package`; NULL where it leaves the top package.
const char *import_absolute_name(Arena *arena, const char *package, int level, const char *module);

#endif
