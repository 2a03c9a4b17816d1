// How a component is replayed where no recipe says otherwise: from its files alone.
#ifndef ONGPU_REPLAY_DEFAULT_READING_H
#define ONGPU_REPLAY_DEFAULT_READING_H

#include "replay/recipe.h"

extern const Recipe DEFAULT_RECIPE;

// default_import_modules, then the compiled file that holds its GPU work.
bool default_import(Replay *replay);
// The driver, its GPU code and what NVIDIA's libraries open later, for `trace->entry`.
void default_use(Replay *replay);

// For a recipe that picks the file itself. Imports the components that it builds on and its own
// compiled modules, in the order of its Python code. False where that gets no further.
bool default_import_modules(Replay *replay);
// Makes the file at `path` the trace's entry, after the components and libraries that it links.
bool default_load_entry(Replay *replay, const char *path, Effect effect);
// The same at import, for a package that is one library opened through ctypes. `path` is NULL where
// there is no file by its `name`, which is then reported.
bool default_load_library(Replay *replay, const char *path, const char *name);
// default_use, for a package that goes on with the CPU where it finds no GPU.
void default_use_or_fall_back(Replay *replay);

#endif
