// Commands on PATH, and the real interpreter behind one of pyenv's shims.
#ifndef ONGPU_MACHINE_SHIMS_H
#define ONGPU_MACHINE_SHIMS_H

#include "source/source.h"

// The first program of that name on `path`, leaving out the folder `skipped`; or NULL.
const char *command_on_path(const Source *source, const char *path, const char *name,
                            const char *skipped);
// `program` itself unless it is a shim. Sets `error` where the shim leads nowhere.
const char *shim_resolve(const Source *source, Strings variables, const char *program,
                         const char **error);

#endif
