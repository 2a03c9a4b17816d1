// What the layers share inside their child process: the driver, the GPU's memory and the answer.
// Nothing here returns a failure: it is reported, and ends the process.
#ifndef ONGPU_OBSERVE_VERIFY_LAYERS_WORKER_H
#define ONGPU_OBSERVE_VERIFY_LAYERS_WORKER_H

#include "base/str.h"
#include "observe/verify/tasks.h"
#include "os/dynamic_library.h"

#include <stdint.h>

typedef uint64_t GpuAddress;

typedef struct {
    const char *path;
    void *handle;
    // The name of one of its status codes, or NULL.
    const char *(*describe)(Arena *arena, void *handle, int status);
} Api;

typedef struct {
    Arena *arena;
    Api driver, library; // the latter is the layer's own
    int sm;
    Tensor digit;
} Worker;

// CALL(worker, api, name, (parameter types), arguments...) binds and calls a function that returns
// a status, and fails unless that is 0. TRY gives the status instead.
#define TRY(worker, api, name, types, ...)                                                         \
    ((int(*) types)worker_bind((worker), &(worker)->api, #name))(__VA_ARGS__)
#define CALL(worker, api, name, types, ...)                                                        \
    worker_require((worker), &(worker)->api, #name, TRY(worker, api, name, types, __VA_ARGS__))

AnyFunction worker_bind(Worker *worker, const Api *api, const char *name);
void worker_require(Worker *worker, const Api *api, const char *name, int status);
_Noreturn void worker_fail(Worker *worker, const char *error);

// Reports the libraries that are mapped by now.
void worker_report_mapped(Worker *worker);
// Makes that GPU the current one.
void worker_enter_gpu(Worker *worker, int gpu);
void worker_list_gpus(Worker *worker);
const char *worker_describe_driver_status(Arena *arena, void *handle, int status);

GpuAddress worker_allocate(Worker *worker, size_t size);
GpuAddress worker_upload(Worker *worker, Tensor tensor);
// Room for a result of this shape, full of NaNs, so that work left undone cannot pass.
GpuAddress worker_blank(Worker *worker, Tensor shape);
void worker_begin(Worker *worker, const char *task);
// Waits for the GPU, and answers with the result.
void worker_deliver(Worker *worker, GpuAddress result, Tensor shape);

void layer_driver(Worker *worker);
void layer_nvrtc(Worker *worker);
void layer_cublas(Worker *worker);
void layer_cufft(Worker *worker);
void layer_cudnn(Worker *worker);

#endif
