#include "observe/verify/layers/layers.h"

#include "base/version.h"
#include "os/answer_channel.h"
#include "os/system.h"
#include "source/source.h"
#include "text/text.h"

const Layer LAYERS[LAYER_COUNT] = {
    {"driver", "libcuda", "kernel", .work = layer_driver},
    {"nvrtc", "libnvrtc", "kernel", .work = layer_nvrtc},
    {"cublas", "libcublas", "product", .work = layer_cublas},
    {"cufft", "libcufft", "transform", "libnvJitLink libnvrtc", .work = layer_cufft},
    {"cudnn", "libcudnn", "convolution digit", "libcublasLt libcublas libnvrtc", "libcudnn_cnn",
     layer_cudnn},
};

enum { OPERAND_NAME, OPERAND_GPU, OPERAND_DIGIT, OPERAND_FILES };

Strings layer_command(Arena *arena, const char *name, int gpu, const char *digit_file,
                      Strings files) {
    const char *const start[] = {system_own_program(),
                                 "verify",
                                 "--lang",
                                 language_code(text_language()),
                                 "--worker",
                                 "--",
                                 name,
                                 str_number(arena, gpu),
                                 digit_file};
    Strings words = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        PUSH(arena, words, start[i]);
    EACH (file, files)
        PUSH(arena, words, *file);
    return words;
}

// A companion that does not load is left to the layer, which may never ask for it.
static void open_files(Worker *worker, Strings operands) {
    for (size_t i = OPERAND_FILES; i < operands.count; i++) {
        const char *path = operands.items[i];
        answer_channel_write(worker->arena, str_format(worker->arena, "opening %s", path));
        worker->library = (Api){path, dynamic_open(path)};
        if (!worker->library.handle && (i == OPERAND_FILES || i == operands.count - 1))
            worker_fail(worker, dynamic_error(worker->arena, path));
        if (i == OPERAND_FILES)
            worker->driver = (Api){path, worker->library.handle, worker_describe_driver_status};
    }
    answer_channel_write(worker->arena, "opening");
    worker_report_mapped(worker);
}

void layer_main(Arena *arena, Strings operands) {
    if (operands.count <= OPERAND_FILES)
        return;
    Worker worker = {arena, .digit = tensor_create(arena, 1, 1, DIGIT_SIDE, DIGIT_SIDE)};
    Source source = {.arena = arena, .cwd = "/"};
    size_t size = 0;
    const char *pixels = source_read(&source, operands.items[OPERAND_DIGIT], &size);
    if (!pixels || size != tensor_count(worker.digit) * sizeof(float))
        return;
    memcpy(worker.digit.values, pixels, size);
    system_die_at_fault();
    open_files(&worker, operands);
    if (str_equal(operands.items[OPERAND_NAME], LIST_GPUS))
        worker_list_gpus(&worker);
    for (size_t i = 0; i < LAYER_COUNT; i++) {
        if (str_equal(LAYERS[i].name, operands.items[OPERAND_NAME])) {
            worker_enter_gpu(&worker, version_parse(operands.items[OPERAND_GPU]).part[0]);
            LAYERS[i].work(&worker);
        }
    }
    system_exit_at_once(0);
}
