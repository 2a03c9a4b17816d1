// A Jupyter notebook as the one Python text that running all of its cells amounts to.
#ifndef ONGPU_PYTHON_NOTEBOOK_H
#define ONGPU_PYTHON_NOTEBOOK_H

#include "source/source.h"

typedef struct {
    int number;     // among all cells, from 1
    int first_line; // in the text
} Cell;

typedef struct {
    const char *error;
    const char *text; // with Python in place of each magic, line for line
    LIST(Cell) cells;
    const char *kernel; // its name; may be NULL
    bool installs;      // a cell installs or writes something, so more may be importable then
} Notebook;

typedef struct {
    const char *interpreter; // NULL where the kernel is not found, or names no path
    Strings variables;
} Kernel;

enum { LARGEST_NOTEBOOK = 128 * 1000 * 1000 };

Notebook notebook_read(const Source *source, const char *path);
Notebook notebook_parse(Arena *arena, const char *path, Reader json);
// `prefix` is the environment that Jupyter runs in, or NULL.
Kernel notebook_kernel(const Source *source, Strings variables, const char *prefix,
                       const char *name);

#endif
