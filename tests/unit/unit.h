// What every unit test shares: cmocka, an arena, and a scratch folder that is removed afterwards.
#ifndef ONGPU_TESTS_UNIT_H
#define ONGPU_TESTS_UNIT_H

#include "base/path.h"
#include "os/disk.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h> // needs the headers above

static Arena *arena;
static const char *scratch;

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define RUN_TESTS(...)                                                                             \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

static inline int set_up(__attribute__((unused)) void **state) {
    arena = arena_create();
    const char *problem;
    scratch = disk_make_scratch(arena, &problem);
    return !scratch;
}

static inline int tear_down(__attribute__((unused)) void **state) {
    // Windows cannot delete a file while it is mapped.
    Arena *last = arena_create();
    const char *folder = str_copy(last, scratch);
    arena_destroy(arena);
    int result = disk_remove_tree(last, folder) != NULL;
    arena_destroy(last);
    return result;
}

static inline const char *in_scratch(const char *name) {
    return path_join(arena, scratch, name);
}

static inline const char *write_file(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(in_scratch(name), "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return in_scratch(name);
}

// Appends a little-endian number of up to 8 bytes.
static inline void put(Buffer *buffer, uint64_t value, size_t width) {
    buffer_append(arena, buffer, (const char *)&value, width);
}

static inline const char *joined(Strings list) {
    return strings_join(arena, list, "|");
}

#endif
