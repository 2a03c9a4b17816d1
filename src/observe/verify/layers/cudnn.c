// A convolution, then the digit network, through the calls that cuDNN 7, 8 and 9 share.
#include "observe/verify/layers/worker.h"

// Of cudnn.h's enumerations.
enum {
    DATA_FLOAT = 0,
    TENSOR_NCHW = 0,
    CROSS_CORRELATION = 1,
    ALGO_IMPLICIT_GEMM = 0, // the one that suits every shape
    ACTIVATION_RELU = 1,
    POOLING_MAX = 0,
    PROPAGATE_NAN = 1,
};

static const float ONE = 1, ZERO = 0;

typedef struct {
    Tensor shape;
    void *descriptor;
    GpuAddress address;
} GpuTensor;

static const char *describe(Arena *arena, void *handle, int status) {
    (void)arena;
    AnyFunction getter = dynamic_function(handle, "cudnnGetErrorString");
    return getter ? ((const char *(*)(int))getter)(status) : NULL;
}

// A shape without values gives room for a result.
static GpuTensor place(Worker *worker, Tensor shape) {
    GpuTensor tensor = {shape, NULL,
                        shape.values ? worker_upload(worker, shape) : worker_blank(worker, shape)};
    CALL(worker, library, cudnnCreateTensorDescriptor, (void **), &tensor.descriptor);
    CALL(worker, library, cudnnSetTensor4dDescriptor, (void *, int, int, int, int, int, int),
         tensor.descriptor, TENSOR_NCHW, DATA_FLOAT, shape.batches, shape.channels, shape.rows,
         shape.columns);
    return tensor;
}

static GpuTensor convolve(Worker *worker, void *handle, GpuTensor input, Tensor filter) {
    GpuTensor output = place(worker, (Tensor){1, filter.batches, input.shape.rows - filter.rows + 1,
                                              input.shape.columns - filter.columns + 1});
    void *weights = NULL, *convolution = NULL;
    size_t room = 0;
    CALL(worker, library, cudnnCreateFilterDescriptor, (void **), &weights);
    CALL(worker, library, cudnnSetFilter4dDescriptor, (void *, int, int, int, int, int, int),
         weights, DATA_FLOAT, TENSOR_NCHW, filter.batches, filter.channels, filter.rows,
         filter.columns);
    CALL(worker, library, cudnnCreateConvolutionDescriptor, (void **), &convolution);
    CALL(worker, library, cudnnSetConvolution2dDescriptor,
         (void *, int, int, int, int, int, int, int, int), convolution, 0, 0, 1, 1, 1, 1,
         CROSS_CORRELATION, DATA_FLOAT);
    CALL(worker, library, cudnnGetConvolutionForwardWorkspaceSize,
         (void *, void *, void *, void *, void *, int, size_t *), handle, input.descriptor, weights,
         convolution, output.descriptor, ALGO_IMPLICIT_GEMM, &room);
    GpuAddress workspace = room ? worker_allocate(worker, room) : 0;
    GpuAddress values = worker_upload(worker, filter);
    CALL(worker, library, cudnnConvolutionForward,
         (void *, const float *, void *, GpuAddress, void *, GpuAddress, void *, int, GpuAddress,
          size_t, const float *, void *, GpuAddress),
         handle, &ONE, input.descriptor, input.address, weights, values, convolution,
         ALGO_IMPLICIT_GEMM, workspace, room, &ZERO, output.descriptor, output.address);
    return output;
}

static void add_bias(Worker *worker, void *handle, GpuTensor tensor, Tensor values) {
    GpuTensor bias = place(worker, values);
    CALL(worker, library, cudnnAddTensor,
         (void *, const float *, void *, GpuAddress, const float *, void *, GpuAddress), handle,
         &ONE, bias.descriptor, bias.address, &ONE, tensor.descriptor, tensor.address);
}

static GpuTensor rectify_and_pool(Worker *worker, void *handle, GpuTensor input) {
    Tensor shape = input.shape;
    GpuTensor output =
        place(worker, (Tensor){1, shape.channels, shape.rows / 2, shape.columns / 2});
    void *relu = NULL, *pooling = NULL;
    CALL(worker, library, cudnnCreateActivationDescriptor, (void **), &relu);
    CALL(worker, library, cudnnSetActivationDescriptor, (void *, int, int, double), relu,
         ACTIVATION_RELU, PROPAGATE_NAN, 0.0);
    CALL(worker, library, cudnnActivationForward,
         (void *, void *, const float *, void *, GpuAddress, const float *, void *, GpuAddress),
         handle, relu, &ONE, input.descriptor, input.address, &ZERO, input.descriptor,
         input.address);
    CALL(worker, library, cudnnCreatePoolingDescriptor, (void **), &pooling);
    CALL(worker, library, cudnnSetPooling2dDescriptor,
         (void *, int, int, int, int, int, int, int, int), pooling, POOLING_MAX, PROPAGATE_NAN, 2,
         2, 0, 0, 2, 2);
    CALL(worker, library, cudnnPoolingForward,
         (void *, void *, const float *, void *, GpuAddress, const float *, void *, GpuAddress),
         handle, pooling, &ONE, input.descriptor, input.address, &ZERO, output.descriptor,
         output.address);
    return output;
}

void layer_cudnn(Worker *worker) {
    Task task = task_convolution(worker->arena);
    void *handle = NULL;
    worker->library.describe = describe;
    worker_begin(worker, "convolution");
    CALL(worker, library, cudnnCreate, (void **), &handle);
    worker_report_mapped(worker);
    GpuTensor tensor = convolve(worker, handle, place(worker, task.left), task.right);
    worker_deliver(worker, tensor.address, tensor.shape);

    worker_begin(worker, "digit");
    Network network = network_load(worker->arena);
    tensor = place(worker, worker->digit);
    for (int i = 0; i < NETWORK_LAYERS; i++) {
        tensor = convolve(worker, handle, tensor, network.filters[i]);
        add_bias(worker, handle, tensor, network.biases[i]);
        if (i < NETWORK_LAYERS - 1)
            tensor = rectify_and_pool(worker, handle, tensor);
    }
    worker_deliver(worker, tensor.address, tensor.shape);
}
