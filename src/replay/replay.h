// The verbs that a framework's recipe is written in. Each records its facts in the Trace.
#ifndef ONGPU_REPLAY_REPLAY_H
#define ONGPU_REPLAY_REPLAY_H

#include "python/python.h"
#include "replay/trace.h"

typedef struct {
    Arena *arena;
    Survey *survey;
    Process *process;
    Trace *trace;          // of the component whose code runs
    Components components; // all that the target has
    Traces traces;         // of those that the process has imported
    Map refused; // on Windows, the paths of DLLs that were tried and did not load, by name
} Replay;

#define IMPORT_FAILS ((Effect){STAGE_IMPORT, VERDICT_FAILS})
#define FIRST_USE_FAILS ((Effect){STAGE_FIRST_USE, VERDICT_FAILS})

// Recipes name libraries by their SONAMEs. For a Windows target the verbs ask for the DLL instead,
// and a load by replay_ctypes follows that Python's rules for finding DLLs.

// Imports a component, unless the process has it already.
Trace *replay_component(Replay *replay, const Component *component);

// The same from the code of the component that is being imported, which then depends on it.
void replay_import_base(Replay *replay, const Component *base, Tie tie);

// Notes a load's libraries, and its problems as faults with this effect.
void replay_record(Replay *replay, const Load *load, Effect effect);
// A dlopen that has `effect` where it fails. The replay goes on as if what did load had stayed.
// NULL where the file itself did not load.
Object *replay_require(Replay *replay, Object *caller, const char *name, int flags, Effect effect);
// A dlopen whose failure the framework ignores. NULL where it fails.
Object *replay_try(Replay *replay, Object *caller, const char *name, int flags);
// Tries each name in turn. Where none loads, the fault is that of `usual`.
Object *replay_require_any(Replay *replay, Object *caller, Strings names, const char *usual,
                           int flags, Effect effect);

// The first calls into those of NVIDIA's DLLs that `object`, which may be NULL, loads with a delay.
void replay_delay_loads(Replay *replay, Object *object, Effect effect);

// A point in the replay, so that what is recorded after it can be revised.
typedef struct {
    size_t faults, libraries;
} ReplayMark;

ReplayMark replay_mark(const Replay *replay);
// The loads since `mark` are not part of ordinary work, so not even a crash in them counts.
void replay_forgive(Replay *replay, ReplayMark mark);
// Nobody asked for the loads since `mark`: where any has a fault, none is mentioned.
void replay_forget_faulty(Replay *replay, ReplayMark mark);
// For what is not found so far, the framework has also looked in NVIDIA's wheels.
void replay_searched_wheels(Replay *replay);

// Imports the extension module at `relative` below the framework's folder, as "capi/module".
Object *replay_import(Replay *replay, const char *relative, Effect effect);
// Opens a file by its path, as Python does. Records nothing.
const Load *replay_open_file(Replay *replay, const char *path, int flags);
// Runs the hook that `ongpu fix` has left for the package in `folder`, if any still applies.
void replay_import_hook(Replay *replay, const char *folder);
// os.add_dll_directory(), in a Python that has it.
void replay_add_dll_folders(Replay *replay, Strings folders);
// The object that calls dlopen for ctypes.CDLL.
Object *replay_ctypes(Replay *replay);

void replay_set_package(Replay *replay, const Package *package);
// For a version that says more than the package's; NULL changes nothing.
void replay_set_version(Replay *replay, const char *version);
// Several packages share the framework's folder, and `usage->package` was unpacked last.
void replay_report_overwriting(Replay *replay, const Package *gpu_package);
// A path below the framework's folder, and that file's text or NULL.
const char *replay_path(const Replay *replay, const char *relative);
const char *replay_read(const Replay *replay, const char *relative);
// The first file that exists below one of `roots`, of patterns that spaces separate; or NULL.
const char *replay_first_file(const Replay *replay, Strings roots, const char *patterns);
// Reads the framework's own GPU code, and its CUDA major if that is still unknown.
void replay_gpu_code(Replay *replay, const char *path);
// A finding that is raised only where a GPU in this range is there. `message` takes the component
// and the GPUs.
Finding *replay_gpu_fault(Replay *replay, int oldest_sm, int newest_sm, Message message,
                          Effect effect);
// Takes the CUDA major, where that is still unknown, from the libraries asked for so far.
void replay_infer_cuda(Replay *replay);
// The same from the GPU code of `holder`, which may be NULL, and the code that has been read.
void replay_infer_cuda_from_code(Replay *replay, const Object *holder);

#endif
