#include "observe/verify/layers/worker.h"

#include "machine/live.h"
#include "os/answer_channel.h"
#include "os/system.h"
#include "text/text.h"

// Of CUdevice_attribute.
enum { COMPUTE_MODE = 20, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

static void answer(Worker *worker, const char *kind, const char *text) {
    answer_channel_write(worker->arena, str_format(worker->arena, "%s %s", kind, text));
}

void worker_report_mapped(Worker *worker) {
    Strings paths = live_own_libraries(worker->arena);
    EACH (path, paths)
        answer(worker, "mapped", *path);
}

void worker_fail(Worker *worker, const char *error) {
    worker_report_mapped(worker);
    answer(worker, "error", str_replace(worker->arena, error, "\n", " "));
    system_exit_at_once(1);
}

AnyFunction worker_bind(Worker *worker, const Api *api, const char *name) {
    AnyFunction function = dynamic_function(api->handle, name);
    if (!function)
        worker_fail(worker, SAY(worker->arena, MSG_VERIFY_NO_FUNCTION, api->path, name));
    return function;
}

void worker_require(Worker *worker, const Api *api, const char *name, int status) {
    if (status == 0)
        return;
    Arena *arena = worker->arena;
    const char *number = str_number(arena, status);
    const char *meaning = api->describe ? api->describe(arena, api->handle, status) : NULL;
    Message message = meaning ? MSG_VERIFY_CALL_FAILED_AS : MSG_VERIFY_CALL_FAILED;
    answer(worker, "symptom", SAY_IN_ENGLISH(arena, message, name, number, meaning));
    worker_fail(worker, SAY(arena, message, name, number, meaning));
}

const char *worker_describe_driver_status(Arena *arena, void *handle, int status) {
    Strings getters = str_words(arena, "cuGetErrorName cuGetErrorString", " "), parts = {0};
    EACH (name, getters) {
        AnyFunction getter = dynamic_function(handle, *name);
        const char *text = NULL;
        if (getter && ((int (*)(int, const char **))getter)(status, &text) == 0)
            strings_add(arena, &parts, text);
    }
    // A stub fails these calls too, with the same status.
    enum { STUB_LIBRARY = 34 };
    if (!parts.count)
        return status == STUB_LIBRARY ? "CUDA_ERROR_STUB_LIBRARY" : NULL;
    return strings_join(arena, parts, ": ");
}

static int attribute(Worker *worker, int device, int which) {
    int value = 0;
    CALL(worker, driver, cuDeviceGetAttribute, (int *, int, int), &value, which, device);
    return value;
}

static int open_device(Worker *worker, int gpu) {
    int device = 0;
    CALL(worker, driver, cuDeviceGet, (int *, int), &device, gpu);
    worker->sm = 10 * attribute(worker, device, CAPABILITY_MAJOR) +
                 attribute(worker, device, CAPABILITY_MINOR);
    return device;
}

void worker_list_gpus(Worker *worker) {
    int count = 0;
    CALL(worker, driver, cuInit, (unsigned), 0);
    CALL(worker, driver, cuDeviceGetCount, (int *), &count);
    if (count < 1)
        worker_fail(worker, text_of(MSG_VERIFY_NO_DEVICE));
    for (int gpu = 0; gpu < count; gpu++) {
        int device = open_device(worker, gpu);
        char name[256] = "";
        size_t memory = 0;
        CALL(worker, driver, cuDeviceGetName, (char *, int, int), name, sizeof name - 1, device);
        CALL(worker, driver, cuDeviceTotalMem_v2, (size_t *, int), &memory, device);
        answer(worker, "gpu",
               str_format(worker->arena, "%d %d %zu %s", worker->sm,
                          attribute(worker, device, COMPUTE_MODE), memory >> 20, name));
    }
}

void worker_enter_gpu(Worker *worker, int gpu) {
    void *context = NULL;
    CALL(worker, driver, cuInit, (unsigned), 0);
    // The primary context is the one that the CUDA runtime inside each library takes.
    int device = open_device(worker, gpu);
    CALL(worker, driver, cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CALL(worker, driver, cuCtxSetCurrent, (void *), context);
}

GpuAddress worker_allocate(Worker *worker, size_t size) {
    GpuAddress address = 0;
    CALL(worker, driver, cuMemAlloc_v2, (GpuAddress *, size_t), &address, size);
    return address;
}

GpuAddress worker_upload(Worker *worker, Tensor tensor) {
    size_t size = tensor_count(tensor) * sizeof(float);
    GpuAddress address = worker_allocate(worker, size);
    CALL(worker, driver, cuMemcpyHtoD_v2, (GpuAddress, const void *, size_t), address,
         tensor.values, size);
    return address;
}

GpuAddress worker_blank(Worker *worker, Tensor shape) {
    shape.values = arena_alloc(worker->arena, tensor_count(shape), sizeof(float));
    memset(shape.values, 0xff, tensor_count(shape) * sizeof(float));
    return worker_upload(worker, shape);
}

void worker_begin(Worker *worker, const char *task) {
    answer(worker, "task", task);
}

void worker_deliver(Worker *worker, GpuAddress result, Tensor shape) {
    size_t count = tensor_count(shape);
    float *values = arena_alloc(worker->arena, count, sizeof(float));
    int status = ((int (*)(void))worker_bind(worker, &worker->driver, "cuCtxSynchronize"))();
    worker_require(worker, &worker->driver, "cuCtxSynchronize", status);
    CALL(worker, driver, cuMemcpyDtoH_v2, (void *, GpuAddress, size_t), values, result,
         count * sizeof(float));
    Strings texts = {0};
    for (size_t i = 0; i < count; i++)
        PUSH(worker->arena, texts, str_format(worker->arena, "%.9g", (double)values[i]));
    answer(worker, "values", strings_join(worker->arena, texts, " "));
    worker_report_mapped(worker);
}
