#include "unit.h"

#include "os/answer_channel.h"
#include "os/subprocess.h"
#include "os/system.h"

enum { LARGER_THAN_A_PIPE = 1 << 20, PATIENCE = 30000, SHORT_MS = 50 };

static void fill(void *data) {
    memset(data, 'x', LARGER_THAN_A_PIPE);
    *(char *)data = 0;
}

static void quit(void *data) {
    *(int *)data = 1;
    _Exit(0);
}

static void hang(void *data) {
    *(int *)data = 1;
    sleep_milliseconds(PATIENCE);
}

static SubprocessEnd call(void (*function)(void *), void *data, size_t size, int limit_ms) {
    Subprocess request = {.limit_ms = limit_ms, .function = function, .data = data, .size = size};
    return subprocess_run(arena, request).end;
}

TEST(a_large_answer_comes_back_whole) {
    char *data = arena_alloc(arena, LARGER_THAN_A_PIPE + 1, 1);
    assert_int_equal(call(fill, data, LARGER_THAN_A_PIPE, PATIENCE), END_RETURNED);
    assert_int_equal(data[0], 0);
    assert_int_equal(strspn(data + 1, "x"), LARGER_THAN_A_PIPE - 1);
}

TEST(a_function_that_does_not_return_changes_nothing) {
    int answer = 0;
    assert_int_equal(call(quit, &answer, sizeof answer, PATIENCE), END_EXITED);
    assert_int_equal(call(hang, &answer, sizeof answer, SHORT_MS), END_TIMED_OUT);
    assert_int_equal(answer, 0);
}

// This program is its own child, in the part that its argument names.
static int act(const char *part) {
    char input[16] = "";
    fputs(fgets(input, sizeof input, stdin) ? input : "out", stdout);
    fflush(stdout);
    fputs("err", stderr);
    fflush(stderr);
    if (str_equal(part, "answer"))
        answer_channel_write(arena_create(), "42");
    if (str_equal(part, "hang"))
        sleep_milliseconds(PATIENCE);
    system_exit_at_once(3);
}

static Subprocess acting(const char *part, Subprocess request) {
    request.words = strings_of(arena, system_own_program());
    PUSH(arena, request.words, part);
    return request;
}

TEST(a_program_gets_its_input_and_keeps_its_streams_apart) {
    SubprocessResult result = subprocess_run(arena, acting("plain", (Subprocess){.input = "in"}));
    assert_int_equal(result.end, END_EXITED);
    assert_int_equal(result.status, 3);
    assert_string_equal(result.output, "in");
    assert_string_equal(result.errors, "err");
}

static void keep(void *buffer, const char *bytes, size_t size) {
    buffer_append(arena, buffer, bytes, size);
}

TEST(an_isolated_program_can_be_watched_and_still_answers) {
    Buffer seen = {0};
    SubprocessResult result = subprocess_run(
        arena, acting("answer", (Subprocess){.isolated = true, .watch = keep, .context = &seen}));
    assert_string_equal(buffer_finish(arena, &seen), "outerr");
    assert_string_equal(result.output, "");
    assert_string_equal(result.answer, "42\n");
}

TEST(each_of_several_has_its_own_end) {
    Subprocess requests[] = {
        acting("hang", (Subprocess){.limit_ms = SHORT_MS, .isolated = true}),
        acting("hang", (Subprocess){.limit_ms = SHORT_MS}),
        {strings_of(arena, "no-such-program"), .isolated = true},
        acting("answer", (Subprocess){.limit_ms = PATIENCE, .isolated = true}),
    };
    SubprocessResult *results =
        subprocess_run_all(arena, (Subprocesses){requests, COUNT_OF(requests)});
    for (int i = 0; i < 2; i++) {
        assert_int_equal(results[i].end, END_TIMED_OUT);
        assert_int_not_equal(results[i].status, 0);
    }
    assert_int_equal(results[2].end, END_NOT_FOUND);
    assert_int_equal(results[2].status, STATUS_CANNOT_START);
    assert_true(str_starts(results[2].output, "no-such-program: "));
    assert_string_equal(results[3].output, "outerr");
    assert_string_equal(results[3].answer, "42\n");
}

int main(int argc, char **argv) {
    if (argc > 1)
        return act(argv[1]);
    const struct CMUnitTest tests[] = {CASE(a_large_answer_comes_back_whole),
                                       CASE(a_function_that_does_not_return_changes_nothing),
                                       CASE(a_program_gets_its_input_and_keeps_its_streams_apart),
                                       CASE(an_isolated_program_can_be_watched_and_still_answers),
                                       CASE(each_of_several_has_its_own_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
