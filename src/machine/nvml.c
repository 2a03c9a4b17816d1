#include "machine/nvml.h"

#include "base/path.h"
#include "base/variables.h"
#include "os/dynamic_library.h"
#include "os/subprocess.h"
#include "os/system.h"

#include <stdio.h>

struct NvmlQuestion {
    Running *child;
    NvmlAnswer answer;
};

enum { ERROR_VERSION_MISMATCH = 18 };

typedef int (*Init)(void);
typedef int (*GetDriver)(char *, unsigned);
typedef int (*GetCount)(unsigned *);
typedef int (*GetHandle)(unsigned, void **);
typedef int (*GetText)(void *, char *, unsigned);
typedef int (*GetProcesses)(void *, unsigned *, void *);
typedef int (*GetCapability)(void *, int *, int *);

static void describe_gpu(void *library, void *handle, NvmlGpu *gpu) {
    GetText name = (GetText)dynamic_function(library, "nvmlDeviceGetName");
    GetText uuid = (GetText)dynamic_function(library, "nvmlDeviceGetUUID");
    GetCapability capability =
        (GetCapability)dynamic_function(library, "nvmlDeviceGetCudaComputeCapability");
    if (name)
        name(handle, gpu->name, NVML_TEXT - 1);
    if (uuid)
        uuid(handle, gpu->uuid, NVML_TEXT - 1);
    if (capability)
        capability(handle, &gpu->major, &gpu->minor);
}

// Each record starts with the process's number. The first edition's records are shorter.
static bool lists_process(void *library, void *handle, unsigned pid) {
    enum { MOST_PROCESSES = 1024, OLD_WORDS = 4, NEW_WORDS = 6 };
    AnyFunction newer = dynamic_function(library, "nvmlDeviceGetComputeRunningProcesses_v2");
    AnyFunction list =
        newer ? newer : dynamic_function(library, "nvmlDeviceGetComputeRunningProcesses");
    _Alignas(8) unsigned records[MOST_PROCESSES * NEW_WORDS];
    unsigned count = MOST_PROCESSES;
    if (!list || ((GetProcesses)list)(handle, &count, records))
        return false;
    for (size_t i = 0; i < count && i < MOST_PROCESSES; i++) {
        if (records[i * (newer ? NEW_WORDS : OLD_WORDS)] == pid)
            return true;
    }
    return false;
}

static void query(void *data) {
    NvmlAnswer *answer = data;
    answer->state = NVML_FAILED;
    void *library = dynamic_open(answer->library);
    if (!library)
        return;
    Init init = (Init)dynamic_function(library, "nvmlInit_v2");
    GetDriver driver = (GetDriver)dynamic_function(library, "nvmlSystemGetDriverVersion");
    GetCount count = (GetCount)dynamic_function(library, "nvmlDeviceGetCount_v2");
    GetHandle handle = (GetHandle)dynamic_function(library, "nvmlDeviceGetHandleByIndex_v2");
    if (!init || !driver || !count || !handle)
        return;
    answer->error = init();
    if (answer->error == ERROR_VERSION_MISMATCH)
        answer->state = NVML_VERSION_MISMATCH;
    unsigned total = 0;
    if (answer->error || driver(answer->driver, NVML_TEXT - 1) || count(&total))
        return;
    for (unsigned i = 0; i < total && i < NVML_MOST_GPUS; i++) {
        void *device;
        if (handle(i, &device) != 0) // a GPU that this process may not use is left out
            continue;
        describe_gpu(library, device, &answer->gpus[answer->gpu_count++]);
        answer->computes |= answer->pid && lists_process(library, device, answer->pid);
    }
    answer->state = NVML_ANSWERED;
}

static NvmlQuestion *ask(Arena *arena, const char *library, int pid) {
    NvmlQuestion *question = NEW(arena, NvmlQuestion);
    question->answer.pid = (unsigned)pid;
    snprintf(question->answer.library, NVML_PATH, "%s", library);
    question->child = subprocess_start(arena, (Subprocess){.limit_ms = NVML_MILLISECONDS,
                                                           .function = query,
                                                           .data = &question->answer,
                                                           .size = sizeof question->answer});
    return question;
}

NvmlQuestion *nvml_ask(Arena *arena, const char *library) {
    return ask(arena, library, 0);
}

const NvmlAnswer *nvml_wait(NvmlQuestion *question) {
    SubprocessEnd end = subprocess_finish(question->child).end;
    if (end != END_RETURNED)
        question->answer =
            (NvmlAnswer){.state = end == END_TIMED_OUT ? NVML_TIMED_OUT : NVML_FAILED};
    return &question->answer;
}

// Older drivers have it only beside nvidia-smi.
const char *nvml_on_windows(const Source *source) {
    Arena *arena = source->arena;
    const char *path = path_join(arena, system_folder(arena), "nvml.dll");
    const char *programs = variable_nonempty(system_variables(arena), "ProgramW6432");
    if (!source_is_file(source, path) && programs)
        path = path_join(arena, source_absolute(source, programs),
                         "NVIDIA Corporation/NVSMI/nvml.dll");
    return source_is_file(source, path) ? path : NULL;
}

bool nvml_lists_process(Arena *arena, const char *library, int pid) {
    return nvml_wait(ask(arena, library, pid))->computes;
}
