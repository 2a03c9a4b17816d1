// What ongpu knows about a framework. A new one is a file here and a row in list.def.
#ifndef ONGPU_REPLAY_RECIPE_H
#define ONGPU_REPLAY_RECIPE_H

#include "replay/replay.h"

// The pip arguments, separated by spaces, that give a build for one CUDA major.
typedef struct {
    int cuda_major;
    const char *pip;
    int newest_sm;     // the last GPU that it has code for, or 0 for no limit
    const char *index; // its folder below Framework.windows_index
} Build;

enum { MOST_BUILDS = 6 };

struct Framework {
    const char *name;
    const char *module;        // what a program imports
    const char *other_modules; // what it imports where that is absent, separated by spaces
    const char *packages;      // the distributions that install it, separated by spaces
    const char *providers;     // its ways to the GPU, separated by spaces; the first is the default
    const char *preload;       // the Python statement that Replay.preload stands for, or NULL
    bool lends_libraries;      // importing it first can supply another framework
    const char *conda_build;   // conda-forge's GPU build, or NULL
    // Where PyPI has no GPU build for Windows: what to do instead, and the index that has one, if
    // any.
    Message windows_advice;
    const char *windows_index;
    Build builds[MOST_BUILDS]; // the first that fits is taken
    // Replays `import module`. Returns false where the framework can get no further.
    bool (*import)(Replay *replay);
    // Replays the first work on the GPU, through `usage->provider`.
    void (*use)(Replay *replay);
};

#define FRAMEWORK(name) extern const Framework name;
#include "recipes/list.def"
#undef FRAMEWORK

typedef struct {
    const Framework *const *items;
    size_t count;
} Frameworks;

Frameworks frameworks_all(void);
const Framework *framework_named(const char *name);
Strings framework_providers(Arena *arena, const Framework *framework);
// Those of its distributions that are installed beside the module, or anywhere if that is gone.
Packages framework_packages(const Survey *survey, const Framework *framework);
bool framework_is_installed(const Survey *survey, const Framework *framework);
// `sm` is the GPU to run on, or 0.
const Build *framework_build(const Framework *framework, int cuda_major, int sm);

// How the program is written.
typedef struct {
    const Framework *imported_first; // may be NULL
    bool preload;
    bool uses_first; // the other framework has also done its first work on the GPU
} Scenario;

// Replays a program that imports the framework and asks for the GPU in a fresh `process`.
Trace *framework_replay(Survey *survey, Process *process, const Framework *framework,
                        const char *provider, Scenario scenario);

#endif
