// Paths and variables as Windows writes them, on any host. Under a root, drive C: is the root.
// On Linux without one, drive Z: is "/", as in Wine.
#ifndef ONGPU_LOADER_WINDOWS_PATHS_H
#define ONGPU_LOADER_WINDOWS_PATHS_H

#include "source/source.h"

// The name may be in any letter case. NULL where it is not set or is empty. SystemRoot,
// ProgramFiles and their like have their usual values then.
const char *windows_variable(Arena *arena, Strings variables, const char *name);
// `text` as an absolute path of `fs`, spelled as on the disk, without quotes and with each %NAME%
// replaced. NULL for NULL, for an empty text and for a drive that is out of reach.
const char *windows_path(const Source *source, Strings variables, const char *text);
// windows_path of each entry of a list such as PATH.
Strings windows_path_list(const Source *source, Strings variables, const char *list);
// Those folders of PATH that the loader searches: unlike cmd, it takes quotes as part of a name.
Strings windows_searched_path(const Source *source, Strings variables);
// C:/Windows/System32, or NULL where `fs` has none.
const char *windows_system_folder(const Source *source, Strings variables);

#endif
