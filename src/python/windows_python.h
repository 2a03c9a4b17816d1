// The Pythons of Windows: python.org's, venvs, conda, WinPython and the embeddable package.
#ifndef ONGPU_PYTHON_WINDOWS_PYTHON_H
#define ONGPU_PYTHON_WINDOWS_PYTHON_H

#include "python/python.h"

// Works out where the interpreter, a .exe, and its base are. False where it is no installation.
// `settings` is the text of its pyvenv.cfg, or NULL.
bool windows_python_locate(const Source *source, Strings variables, const char *settings,
                           Python *python);
// The interpreter that an application's folder carries somewhere below it, or NULL.
const char *windows_bundled_interpreter(const Source *source, const char *folder);
// The folders in which installers and managers put Pythons for this user.
Strings windows_python_places(const Source *source, Strings variables);

#endif
