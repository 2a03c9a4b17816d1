// One kernel, twice: from PTX through the driver alone, and from source through NVRTC.
#include "observe/verify/layers/worker.h"

// PTX 6.0 for sm_35: every driver since CUDA 9 compiles it, for every GPU since Kepler.
static const char PTX[] = ".version 6.0\n"
                          ".target sm_35\n"
                          ".address_size 64\n"
                          ".visible .entry work(.param .u64 a, .param .u64 b, .param .u64 out) {\n"
                          "  .reg .u32 %i;\n"
                          "  .reg .u64 %offset, %at;\n"
                          "  .reg .f32 %x, %y;\n"
                          "  mov.u32 %i, %tid.x;\n"
                          "  mul.wide.u32 %offset, %i, 4;\n"
                          "  ld.param.u64 %at, [a];\n"
                          "  add.u64 %at, %at, %offset;\n"
                          "  ld.f32 %x, [%at];\n"
                          "  ld.param.u64 %at, [b];\n"
                          "  add.u64 %at, %at, %offset;\n"
                          "  ld.f32 %y, [%at];\n"
                          "  fma.rn.f32 %y, %x, %y, %x;\n"
                          "  ld.param.u64 %at, [out];\n"
                          "  add.u64 %at, %at, %offset;\n"
                          "  st.f32 [%at], %y;\n"
                          "  ret;\n"
                          "}\n";

static const char SOURCE[] =
    "extern \"C\" __global__ void work(const float *a, const float *b, float *out) {\n"
    "  out[threadIdx.x] = a[threadIdx.x] * b[threadIdx.x] + a[threadIdx.x];\n"
    "}\n";

enum { NVRTC_INVALID_OPTION = 5 };
// For a GPU that is newer than NVRTC: the PTX targets to try, in turn.
static const int OLDER_TARGETS[] = {90, 80, 75, 70, 60, 50, 35};

static void launch(Worker *worker, const void *code) {
    Task task = task_kernel(worker->arena);
    void *module = NULL, *function = NULL;
    CALL(worker, driver, cuModuleLoadData, (void **, const void *), &module, code);
    CALL(worker, driver, cuModuleGetFunction, (void **, void *, const char *), &function, module,
         "work");
    GpuAddress left = worker_upload(worker, task.left), right = worker_upload(worker, task.right);
    GpuAddress result = worker_blank(worker, task.expected);
    void *arguments[] = {&left, &right, &result};
    CALL(worker, driver, cuLaunchKernel,
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
          void **, void **),
         function, 1, 1, 1, (unsigned)tensor_count(task.left), 1, 1, 0, NULL, arguments, NULL);
    worker_deliver(worker, result, task.expected);
}

void layer_driver(Worker *worker) {
    worker_begin(worker, "kernel");
    launch(worker, PTX);
}

static const char *describe(Arena *arena, void *handle, int status) {
    (void)arena;
    AnyFunction getter = dynamic_function(handle, "nvrtcGetErrorString");
    return getter ? ((const char *(*)(int))getter)(status) : NULL;
}

static int compile(Worker *worker, void **program, const char *kind, int sm) {
    const char *option = str_format(worker->arena, "--gpu-architecture=%s_%d", kind, sm);
    CALL(worker, library, nvrtcCreateProgram,
         (void **, const char *, const char *, int, const char **, const char **), program, SOURCE,
         "work.cu", 0, NULL, NULL);
    return TRY(worker, library, nvrtcCompileProgram, (void *, int, const char **), *program, 1,
               &option);
}

// `what` is CUBIN, PTX or ProgramLog.
static const char *fetch(Worker *worker, void *program, const char *what) {
    const Api *api = &worker->library;
    const char *getter = str_format(worker->arena, "nvrtcGet%s", what);
    const char *sizer = str_format(worker->arena, "%sSize", getter);
    size_t size = 0;
    worker_require(worker, api, sizer,
                   ((int (*)(void *, size_t *))worker_bind(worker, api, sizer))(program, &size));
    char *bytes = arena_alloc(worker->arena, size + 1, 1);
    worker_require(worker, api, getter,
                   ((int (*)(void *, char *))worker_bind(worker, api, getter))(program, bytes));
    return bytes;
}

void layer_nvrtc(Worker *worker) {
    worker->library.describe = describe;
    worker_begin(worker, "kernel");
    // A cubin, from 11.1 on, also runs under a driver that is too old for this NVRTC's PTX.
    bool cubin = dynamic_function(worker->library.handle, "nvrtcGetCUBIN") != NULL;
    void *program = NULL;
    int status = compile(worker, &program, cubin ? "sm" : "compute", worker->sm);
    for (size_t i = 0; status == NVRTC_INVALID_OPTION && i < COUNT_OF(OLDER_TARGETS); i++) {
        if (OLDER_TARGETS[i] < worker->sm) {
            cubin = false;
            status = compile(worker, &program, "compute", OLDER_TARGETS[i]);
        }
    }
    const char *log = status ? fetch(worker, program, "ProgramLog") : NULL;
    if (!str_empty(log))
        worker_fail(worker, log);
    worker_require(worker, &worker->library, "nvrtcCompileProgram", status);
    launch(worker, fetch(worker, program, cubin ? "CUBIN" : "PTX"));
}
