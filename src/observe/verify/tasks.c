#include "observe/verify/tasks.h"

#include "text/text.h"

#include "base/str.h"

#include <stdint.h>

// Eighths from -1 to 1. TF32 and half precision hold them exactly, so a sound result is close.
static Tensor operand(Arena *arena, int batches, int channels, int rows, int columns,
                      uint32_t seed) {
    Tensor tensor = tensor_create(arena, batches, channels, rows, columns);
    for (size_t i = 0; i < tensor_count(tensor); i++) {
        seed = seed * 1664525U + 1013904223U;
        tensor.values[i] = (float)((int)((seed >> 16) % 17) - 8) / 8;
    }
    return tensor;
}

Task task_kernel(Arena *arena) {
    enum { COUNT = 256 };
    Task task = {operand(arena, 1, 1, 1, COUNT, 1), operand(arena, 1, 1, 1, COUNT, 2),
                 tensor_create(arena, 1, 1, 1, COUNT)};
    for (int i = 0; i < COUNT; i++)
        task.expected.values[i] = task.left.values[i] * task.right.values[i] + task.left.values[i];
    return task;
}

Task task_product(Arena *arena) {
    enum { ROWS = 16, INNER = 32, COLUMNS = 24 };
    Task task = {operand(arena, 1, 1, ROWS, INNER, 3), operand(arena, 1, 1, INNER, COLUMNS, 4),
                 tensor_create(arena, 1, 1, ROWS, COLUMNS)};
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        for (int k = 0; k < INNER; k++)
            task.expected.values[i] += *tensor_at(task.left, 0, 0, i / COLUMNS, k) *
                                       *tensor_at(task.right, 0, 0, k, i % COLUMNS);
    }
    return task;
}

typedef struct {
    double real, imaginary;
} Complex;

static Complex times(Complex a, Complex b) {
    return (Complex){a.real * b.real - a.imaginary * b.imaginary,
                     a.real * b.imaginary + a.imaginary * b.real};
}

Task task_transform(Arena *arena) {
    enum { POINTS = 64 };
    const Complex root = {0.99518472667219693, -0.098017140329560604}; // exp(-2 pi i / POINTS)
    Task task = {.left = operand(arena, 1, 1, POINTS, 2, 5),
                 .expected = tensor_create(arena, 1, 1, POINTS, 2)};
    Complex step = {1, 0};
    for (int k = 0; k < POINTS; k++, step = times(step, root)) {
        Complex turn = {1, 0};
        float *sum = tensor_at(task.expected, 0, 0, k, 0);
        for (int n = 0; n < POINTS; n++, turn = times(turn, step)) {
            const float *point = tensor_at(task.left, 0, 0, n, 0);
            Complex term = times((Complex){point[0], point[1]}, turn);
            sum[0] += (float)term.real;
            sum[1] += (float)term.imaginary;
        }
    }
    return task;
}

Task task_convolution(Arena *arena) {
    Task task = {operand(arena, 1, 4, 8, 10, 6), operand(arena, 8, 4, 3, 3, 7)};
    task.expected = tensor_convolve(arena, task.left, task.right, NULL);
    return task;
}

static const struct {
    const char *name;
    Task (*create)(Arena *arena);
} TASKS[] = {{"kernel", task_kernel},
             {"product", task_product},
             {"transform", task_transform},
             {"convolution", task_convolution}};

Tensor task_expected(Arena *arena, const char *name, Tensor digit) {
    for (size_t i = 0; i < COUNT_OF(TASKS); i++) {
        if (str_equal(TASKS[i].name, name))
            return TASKS[i].create(arena).expected;
    }
    return str_equal(name, "digit") ? network_scores(arena, digit) : (Tensor){0};
}

const char *task_title(const char *name) {
    static const Message TITLES[] = {MSG_TASK_KERNEL,      MSG_TASK_PRODUCT, MSG_TASK_TRANSFORM,
                                     MSG_TASK_CONVOLUTION, MSG_TASK_DIGIT,   MSG_TASK_ENCODER};
    for (size_t i = 0; i < COUNT_OF(TITLES); i++) {
        if (str_equal(text_in_language(LANGUAGE_ENGLISH, TITLES[i]), name))
            return text_of(TITLES[i]);
    }
    return name;
}

double task_tolerance(const char *name) {
    // A network's weights are rounded to TF32's ten bits, layer after layer.
    return str_equal(name, "digit") || str_equal(name, "encoder") ? 1e-2 : 2e-3;
}

static const char *tensor_as_json(Arena *arena, Tensor tensor) {
    Strings values = {0};
    for (size_t i = 0; i < tensor_count(tensor); i++)
        PUSH(arena, values, str_format(arena, "%.9g", (double)tensor.values[i]));
    return str_format(arena, "{\"shape\": [%d, %d, %d, %d], \"values\": [%s]}", tensor.batches,
                      tensor.channels, tensor.rows, tensor.columns,
                      strings_join(arena, values, ", "));
}

const char *tasks_as_json(Arena *arena, Tensor digit) {
    Strings entries =
        strings_of(arena, str_format(arena, "\"digit\": [%s]", tensor_as_json(arena, digit)));
    for (size_t i = 0; i < COUNT_OF(TASKS); i++) {
        Task task = TASKS[i].create(arena);
        if (task.right.values)
            PUSH(arena, entries,
                 str_format(arena, "\"%s\": [%s, %s]", TASKS[i].name,
                            tensor_as_json(arena, task.left), tensor_as_json(arena, task.right)));
    }
    return str_format(arena, "{%s}", strings_join(arena, entries, ", "));
}
