#include "harness.h"

#include "os/system.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const struct {
    const char *name;
    void (*run)(const Sample *sample);
} PARSERS[] = {
#define PARSER(name) {#name, fuzz_##name},
#include "parsers.def"
#undef PARSER
};

static volatile size_t sink;

_Noreturn void broken_promise(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

void touch_text(const char *text) {
    sink = text ? strlen(text) : 0;
}

void touch_bytes(Reader bytes) {
    sink = bytes.size ? bytes.bytes[0] + bytes.bytes[bytes.size - 1] : 0;
}

Strings sample_lines(const Sample *sample, size_t count) {
    Strings lines = str_split(sample->arena, sample->text, "\n");
    while (lines.count < count)
        PUSH(sample->arena, lines, "");
    return lines;
}

static size_t heading_size(const uint8_t *data, size_t size) {
    const uint8_t *end = size ? memchr(data, '\n', size) : NULL;
    return end ? (size_t)(end - data) + 1 : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    (void)seed;
    size_t heading = heading_size(data, size);
    if (heading <= 1 || heading >= most)
        return size;
    return heading + LLVMFuzzerMutate(data + heading, size - heading, most - heading);
}

static void dispatch(const char *name, const Sample *sample) {
    for (size_t i = 0; i < COUNT_OF(PARSERS); i++) {
        if (str_equal(PARSERS[i].name, name)) {
            PARSERS[i].run(sample);
            return;
        }
    }
    broken_promise(__FILE__, __LINE__, "the heading names a parser");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t heading = heading_size(data, size), body = size - heading;
    if (!heading)
        return 0;
    Arena *arena = arena_create();
    Strings words = str_words(arena, str_slice(arena, (const char *)data, heading), " \n");
    if (words.count) {
        Sample sample = {arena,
                         &(Source){arena, .cwd = system_cwd(arena)},
                         {words.items + 1, words.count - 1},
                         {arena_copy(arena, data + heading, body), body},
                         str_slice(arena, (const char *)data + heading, body)};
        pose_begin(&sample);
        dispatch(words.items[0], &sample);
    }
    arena_destroy(arena);
    return 0;
}
