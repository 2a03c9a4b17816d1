// The Python or the tool runner that started ongpu.
#ifndef ONGPU_PYTHON_LAUNCHER_H
#define ONGPU_PYTHON_LAUNCHER_H

#include "source/source.h"

// ongpu's Python package sets it to its interpreter.
#define LAUNCHER_VARIABLE "ONGPU_PYTHON"

// That interpreter, unless uvx or pipx made its environment only to hold ongpu; or NULL.
const char *launcher_python(const Source *source, Strings variables);
// The folder of such an environment's programs, which uvx puts first on `path`; or NULL.
const char *launcher_folder(const Source *source, const char *path);
// The loader reads its variables once, at the start. Everything else reads the current ones.
Strings launcher_variables(Arena *arena, Strings at_start, Strings current);

#endif
