// Python's `site` module, replayed: site folders, .pth and .start files, and start-up code.
#ifndef ONGPU_PYTHON_SITE_H
#define ONGPU_PYTHON_SITE_H

#include "python/python.h"

// Fills in the search path, the install folder, the hooks and the unreadable folders.
// `sees_base` is false for a venv that hides the user's and the system's packages.
void site_build_path(const Source *source, Strings variables, Python *python, bool sees_base);

#endif
