#include "observe/verify/answer.h"

#include "base/path.h"
#include "base/utf8.h"
#include "observe/verify/tasks.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_DETAIL = 400 };

typedef struct {
    const Setting *setting;
    Probe *probe;
    const char *task, *error, *fallback, *wrong;
    Tensor expected;
} Reading;

static Tensor parse_values(Arena *arena, const char *text) {
    Strings words = str_words(arena, text, " ,\t\r\n");
    Tensor tensor = tensor_create(arena, 1, 1, 1, (int)words.count);
    for (size_t i = 0; i < words.count; i++) {
        char *end;
        float value = strtof(words.items[i], &end);
        tensor.values[i] = *end ? NAN : value;
    }
    return tensor;
}

static double distance(double a, double b) {
    return a > b ? a - b : b - a;
}

// Returns what is wrong with the values, or NULL.
static const char *compare(Arena *arena, Tensor got, Tensor expected, TaskResult *result) {
    size_t count = tensor_count(got), worst = 0;
    if (!count || count != tensor_count(expected))
        return SAY(arena, MSG_VERIFY_WRONG_COUNT, task_title(result->name),
                   str_number(arena, (long long)count),
                   str_number(arena, (long long)tensor_count(expected)));
    double scale = 1e-30, largest = 0;
    for (size_t i = 0; i < count; i++) {
        double size = distance(expected.values[i], 0);
        double error = distance(got.values[i], expected.values[i]);
        scale = size > scale ? size : scale;
        if (isfinite(largest) && !(error <= largest)) {
            largest = error;
            worst = i;
        }
    }
    result->error = isfinite(largest) ? largest / scale : -1;
    result->passed = result->error >= 0 && result->error <= task_tolerance(result->name);
    return result->passed ? NULL
                          : SAY(arena, MSG_VERIFY_WRONG_VALUE, task_title(result->name),
                                str_format(arena, "%g", (double)got.values[worst]),
                                str_format(arena, "%g", (double)expected.values[worst]));
}

static void take_task(Reading *reading, const char *name) {
    reading->task = name;
    reading->probe->doing = SAY(reading->setting->arena, MSG_VERIFY_IN_TASK, task_title(name));
    reading->expected = task_expected(reading->setting->arena, name, reading->setting->digit);
}

static void take_values(Reading *reading, const char *text) {
    Arena *arena = reading->setting->arena;
    Tensor got = parse_values(arena, text);
    TaskResult result = {reading->task, false, -1, got.values};
    const char *wrong = compare(arena, got, reading->expected, &result);
    reading->wrong = reading->wrong ? reading->wrong : wrong;
    PUSH(arena, reading->probe->results, result);
}

static void take_mapped(Reading *reading, const char *path) {
    path = path_from_native(reading->setting->arena, path);
    if (family_of(path_name(path)))
        strings_add(reading->setting->arena, &reading->probe->mapped, path);
}

static void take_versions(Reading *reading, const char *text) {
    Arena *arena = reading->setting->arena;
    Strings words = str_words(arena, text, " ");
    if (words.count == 3 && !str_equal(words.items[1], words.items[2]))
        PUSH(arena, reading->probe->odd_versions,
             SAY(arena, MSG_VERIFY_ODD_HEADER, words.items[0], words.items[1], words.items[2]));
}

static void take_line(Reading *reading, const char *line) {
    Arena *arena = reading->setting->arena;
    const char *kind = str_until(arena, line, " "), *rest = str_after(line, " ");
    if (str_equal(kind, "opening"))
        reading->probe->doing = rest ? SAY(arena, MSG_VERIFY_IN_LOADING, rest) : NULL;
    if (!rest)
        return;
    if (str_equal(kind, "task"))
        take_task(reading, rest);
    else if (str_equal(kind, "reference"))
        reading->expected = parse_values(arena, rest);
    else if (str_equal(kind, "values") && reading->task)
        take_values(reading, rest);
    else if (str_equal(kind, "mapped"))
        take_mapped(reading, rest);
    else if (str_equal(kind, "versions"))
        take_versions(reading, rest);
    else if (str_equal(kind, "fallback"))
        reading->fallback = rest;
    else if (str_equal(kind, "error"))
        reading->error = rest;
    else if (str_equal(kind, "symptom"))
        reading->probe->symptom = rest;
}

// What a program that is not ours leaves in files.
static void take_files(Reading *reading) {
    Arena *arena = reading->setting->arena;
    const Source *source = &reading->setting->session->source;
    const Probe *probe = reading->probe;
    if (probe->loader_log) {
        const char *log = source_read_text(
            source, str_format(arena, "%s.%d", probe->loader_log, probe->ending.pid));
        while ((log = str_after(log, "calling init: "))) {
            const char *real = source_real_path(source, str_until(arena, log, "\n"));
            if (real)
                take_mapped(reading, real);
        }
    }
    const char *text = probe->scores_file ? source_read_text(source, probe->scores_file) : NULL;
    const char *list = str_after(str_after(text, "\"values\""), "[");
    if (list) {
        take_task(reading, "digit");
        take_values(reading, str_until(arena, list, "]"));
    }
}

// The first line that speaks of an error, or else the last.
static const char *telling_line(Arena *arena, const char *output) {
    Strings lines = str_words(arena, output, "\r\n");
    EACH (line, lines) {
        if (str_contains(str_lower(arena, *line), "error") || str_contains(*line, "[E]"))
            return *line;
    }
    return lines.count ? lines.items[lines.count - 1] : NULL;
}

static bool has_every_result(const Probe *probe) {
    EACH (task, probe->tasks) {
        if (!probe_result(probe, *task))
            return false;
    }
    return true;
}

static void conclude(Arena *arena, Probe *probe, Outcome outcome, const char *detail) {
    probe->outcome = outcome;
    probe->detail = detail ? utf8_shorten(arena, detail, LONGEST_DETAIL) : NULL;
}

static void decide(const Reading *reading) {
    Arena *arena = reading->setting->arena;
    Probe *probe = reading->probe;
    const SubprocessResult *ending = &probe->ending;
    const char *doing = probe->doing ? probe->doing : text_of(MSG_VERIFY_IN_STARTING);
    if (reading->wrong) {
        conclude(arena, probe, OUTCOME_WRONG, reading->wrong);
    } else if (reading->fallback) {
        conclude(arena, probe, OUTCOME_FELL_BACK, SAY(arena, MSG_VERIFY_RAN_ON, reading->fallback));
    } else if (reading->error) {
        conclude(arena, probe, OUTCOME_FAILED, reading->error);
    } else if (ending->end == END_TIMED_OUT) {
        const char *seconds = str_format(arena, "%g", probe->process.limit_ms / 1000.0);
        conclude(arena, probe, OUTCOME_TIMED_OUT, SAY(arena, MSG_VERIFY_STOPPED, seconds, doing));
    } else if (ending->end == END_KILLED) {
        conclude(arena, probe, OUTCOME_CRASHED,
                 SAY(arena, MSG_VERIFY_KILLED, ending->cause, doing));
    } else if (ending->status != 0) {
        const char *line = telling_line(arena, ending->output);
        conclude(arena, probe, OUTCOME_FAILED,
                 line ? line : SAY(arena, MSG_VERIFY_EXITED, str_number(arena, ending->status)));
    } else if (!has_every_result(probe)) {
        conclude(arena, probe, OUTCOME_FAILED, text_of(MSG_VERIFY_NO_RESULT));
    } else if (probe->kind == KIND_FRAMEWORK && !probe->tasks.count) {
        conclude(arena, probe, OUTCOME_SKIPPED, text_of(MSG_VERIFY_NO_PROBE));
    } else {
        conclude(arena, probe, OUTCOME_PASSED, NULL);
    }
}

void answer_judge(const Setting *setting, Probe *probe) {
    if (probe->ending.end == END_NOT_RUN)
        return;
    // A probe may be judged again, after a second try.
    probe->results.count = probe->mapped.count = probe->odd_versions.count = 0;
    probe->doing = probe->symptom = NULL;
    Reading reading = {setting, probe};
    Strings lines = str_split(setting->arena, probe->ending.answer, "\n");
    for (size_t i = 0; i + 1 < lines.count; i++) // a line without its end was cut short
        take_line(&reading, lines.items[i]);
    take_files(&reading);
    if (!probe->symptom)
        probe->symptom = reading.error ? reading.error : reading.fallback;
    strings_sort(probe->mapped);
    decide(&reading);
}

Devices answer_devices(Arena *arena, const Probe *probe) {
    Devices devices = {0};
    Strings lines = str_words(arena, probe->ending.answer, "\n");
    EACH (line, lines) {
        if (!str_starts(*line, "gpu "))
            continue;
        char *rest;
        Device device = {.gpu.sm = (int)strtol(str_after(*line, " "), &rest, 10)};
        device.exclusive = strtol(rest, &rest, 10) != 0;
        device.megabytes = (int)strtol(rest, &rest, 10);
        device.gpu.name = str_trim(arena, rest);
        PUSH(arena, devices, device);
    }
    return devices;
}
