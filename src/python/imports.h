// The import statements of one Python file, read without running it.
#ifndef ONGPU_PYTHON_IMPORTS_H
#define ONGPU_PYTHON_IMPORTS_H

#include "base/str.h"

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
    ImportCertainty certainty;
} ImportStatement;

typedef LIST(ImportStatement) ImportStatements;

// Gets each string literal that is not triple-quoted, as it is written.
typedef struct {
    void (*take)(void *context, const char *text, size_t length);
    void *context;
} LiteralSink;

// Reads what it can of a file that has a syntax error.
ImportStatements imports_scan(Arena *arena, const char *code, LiteralSink literals);

#endif
