// Asks NVML for the GPUs and the driver, in a child, since a sick driver can hang its caller.
#ifndef ONGPU_MACHINE_NVML_H
#define ONGPU_MACHINE_NVML_H

#include "source/source.h"

typedef enum {
    NVML_NOT_ASKED,
    NVML_ANSWERED,
    NVML_TIMED_OUT,
    NVML_VERSION_MISMATCH, // with the kernel module
    NVML_FAILED,
} NvmlState;

enum { NVML_MOST_GPUS = 64, NVML_TEXT = 96, NVML_PATH = 4096, NVML_MILLISECONDS = 5000 };

typedef struct {
    char name[NVML_TEXT], uuid[NVML_TEXT];
    int major, minor;
} NvmlGpu;

typedef struct {
    char library[NVML_PATH];
    NvmlState state;
    int error;    // NVML's own code
    unsigned pid; // where this is not 0, the answer says whether that process computes
    bool computes;
    char driver[NVML_TEXT];
    unsigned gpu_count;
    NvmlGpu gpus[NVML_MOST_GPUS];
} NvmlAnswer;

typedef struct NvmlQuestion NvmlQuestion;

// Returns at once; the child works until nvml_wait.
NvmlQuestion *nvml_ask(Arena *arena, const char *library);
const NvmlAnswer *nvml_wait(NvmlQuestion *question);

// Where Windows' driver has put nvml.dll, or NULL.
const char *nvml_on_windows(const Source *source);
// True only where NVML lists the process as having a context on a GPU.
bool nvml_lists_process(Arena *arena, const char *library, int pid);

#endif
