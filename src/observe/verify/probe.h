// One piece of software put to work on one GPU: what is asked of it, and what came of it.
#ifndef ONGPU_OBSERVE_VERIFY_PROBE_H
#define ONGPU_OBSERVE_VERIFY_PROBE_H

#include "check/check.h"
#include "observe/digit/network.h"
#include "os/subprocess.h"

typedef enum {
    OUTCOME_PASSED,
    OUTCOME_SKIPPED,
    OUTCOME_CPU_ONLY,
    OUTCOME_FELL_BACK, // from here on, failures
    OUTCOME_WRONG,
    OUTCOME_FAILED,
    OUTCOME_CRASHED,
    OUTCOME_TIMED_OUT,
} Outcome;

typedef enum { KIND_LAYER, KIND_FRAMEWORK, KIND_PROGRAM } ProbeKind;

enum { NO_GPU = -1 };

typedef struct {
    const char *name;
    bool passed;
    double error; // the largest, as a share of the largest expected value; negative without one
    const float *values;
} TaskResult;

typedef LIST(UsedLibrary) UsedLibraries;

typedef struct {
    ProbeKind kind;
    const char *name, *title; // "cudnn", and "cuDNN 9.10.2"
    const char *provider;     // may be NULL
    int gpu;                  // CUDA's number for it
    Strings frameworks;       // whose libraries these are
    Strings tasks;

    // What check says.
    Verdict predicted;
    UsedLibraries libraries;
    bool dispensable;  // the frameworks load this library, and do their ordinary work without it
    Findings suspects; // the findings that could make it fail

    Subprocess process; // without words where there is nothing to run
    SubprocessResult ending;
    const char *loader_log;  // of a program that cannot report its own mappings; see answer.h
    const char *scores_file; // where trtexec leaves its result

    Outcome outcome;
    const char *detail;  // why it did not pass
    const char *doing;   // the task or the file that it was last busy with
    const char *symptom; // its error in the words of a log, whatever our language; or NULL
    LIST(TaskResult) results;
    Strings mapped;       // NVIDIA's libraries
    Strings odd_versions; // headers that differ from their library, as sentences
} Probe;

typedef LIST(Probe *) Probes;

typedef struct {
    Gpu gpu;
    bool exclusive; // it takes one process at a time
    int megabytes;
} Device;

typedef LIST(Device) Devices;

// What every probe of one run starts from.
typedef struct {
    Arena *arena;
    Session *session;
    const CheckRequest *request;
    const char *folder; // scratch
    Tensor digit;
    int limit_ms; // 0 for each probe's own
} Setting;

static inline bool probe_failed(const Probe *probe) {
    return probe->outcome >= OUTCOME_FELL_BACK;
}

Probe *probe_add(const Setting *setting, Probes *probes, ProbeKind kind, const char *name,
                 const char *title);
void probe_set_command(const Setting *setting, Probe *probe, Strings words, int seconds);
// Lets a probe that is not ours be asked for its libraries, through the loader's log.
void probe_log_loader(const Setting *setting, Probe *probe);
// Its result for that task, where it gave one with a value for each that was expected; else NULL.
const TaskResult *probe_result(const Probe *probe, const char *task);
const char *outcome_name(Outcome outcome);

#endif
