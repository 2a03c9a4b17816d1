#include "report/verify_report.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/utf8.h"
#include "observe/verify/tasks.h"
#include "report/check_report.h"

enum { LABEL_WIDTH = 9, OUTCOME_WIDTH = 14, TITLE_WIDTH = 30, TIME_WIDTH = 9, LINE_WIDTH = 96 };

static void print_gap(const Printer *printer) {
    print_line(printer, STYLE_PLAIN, "");
}

static const char *describe_work(Arena *arena, const Probe *probe) {
    Strings names = {0};
    double largest = 0;
    EACH (result, probe->results) {
        PUSH(arena, names, task_title(result->name));
        largest = result->error > largest ? result->error : largest;
    }
    if (!names.count)
        return text_of(MSG_VERIFY_BUILT);
    const char *list = text_list(arena, names);
    return largest > 0 ? SAY(arena, MSG_VERIFY_WITHIN, list, str_format(arena, "%.0e", largest))
                       : SAY(arena, MSG_VERIFY_EXACT, list);
}

// True where another row is the same layer with another framework's files.
static bool has_twin(Probes probes, const Probe *probe) {
    EACH (other, probes) {
        if (*other != probe && (*other)->gpu == probe->gpu &&
            str_equal((*other)->name, probe->name))
            return probe->kind == KIND_LAYER && probe->frameworks.count;
    }
    return false;
}

static void print_probe(const Printer *printer, const Probe *probe, bool names_frameworks) {
    Arena *arena = printer->arena;
    bool passed = probe->outcome == OUTCOME_PASSED, ran = probe->ending.end != END_NOT_RUN;
    print_padded(printer,
                 passed                ? STYLE_GOOD
                 : probe_failed(probe) ? STYLE_BAD
                                       : STYLE_DIM,
                 outcome_name(probe->outcome), OUTCOME_WIDTH);
    print_padded(printer, STYLE_BOLD, probe->title, TITLE_WIDTH);
    const char *seconds = str_format(arena, "%.1f", probe->ending.took_ms / 1000.0);
    print_padded(printer, STYLE_DIM, ran ? SAY(arena, MSG_VERIFY_SECONDS, seconds) : "",
                 TIME_WIDTH);
    // A failure's finding has the whole of its detail.
    const char *text = passed ? describe_work(arena, probe) : probe->detail;
    bool brief = utf8_width(text) <= LINE_WIDTH || !probe_failed(probe);
    print_text(printer, STYLE_PLAIN, brief ? text : text_of(MSG_VERIFY_SEE_BELOW));
    if (names_frameworks)
        print_text(printer, STYLE_DIM,
                   SAY(arena, MSG_VERIFY_FOR_FRAMEWORKS, text_list(arena, probe->frameworks)));
    print_gap(printer);
    Strings lines = str_words(arena, printer->verbose ? probe->ending.output : NULL, "\r\n");
    EACH (line, lines)
        print_line(printer, STYLE_DIM, str_format(arena, "  | %s", *line));
}

static void print_probes(const Printer *printer, const VerifyResult *result) {
    Arena *arena = printer->arena;
    int shown = NO_GPU - 1;
    EACH (probe, result->probes) {
        int gpu = result->devices.count ? (*probe)->gpu : NO_GPU;
        if (gpu != shown)
            print_gap(printer);
        if (gpu != shown && gpu != NO_GPU) {
            print_padded(printer, STYLE_DIM, SAY(arena, MSG_VERIFY_GPU, str_number(arena, gpu)),
                         LABEL_WIDTH);
            print_line(printer, STYLE_PLAIN, gpu_title(arena, &result->devices.items[gpu].gpu));
        }
        shown = gpu;
        print_probe(printer, *probe, has_twin(result->probes, *probe));
    }
}

static void print_folder(const Printer *printer, const char *folder, Strings paths) {
    size_t column = 0;
    print_text(printer, STYLE_PLAIN, str_format(printer->arena, "  %s", folder));
    EACH (path, paths) {
        const char *name = path_name(*path);
        if (!str_equal(path_parent(printer->arena, *path), folder))
            continue;
        if (!column || column + strlen(name) > LINE_WIDTH) {
            print_gap(printer);
            print_text(printer, STYLE_PLAIN, "   ");
            column = strlen("   ");
        }
        print_text(printer, STYLE_DIM, str_format(printer->arena, " %s", name));
        column += 1 + strlen(name);
    }
    print_gap(printer);
}

static void print_mapped(const Printer *printer, Probes probes) {
    Strings paths = {0}, folders = {0};
    EACH (probe, probes) {
        EACH (path, (*probe)->mapped)
            strings_add(printer->arena, &paths, *path);
    }
    if (!paths.count)
        return;
    strings_sort(paths);
    EACH (path, paths)
        strings_add(printer->arena, &folders, path_parent(printer->arena, *path));
    print_gap(printer);
    print_line(printer, STYLE_BOLD, text_of(MSG_VERIFY_MAPPED));
    EACH (folder, folders)
        print_folder(printer, *folder, paths);
}

// A character is twice as high as it is wide, so each stands for two rows.
static void draw_digit(const Printer *printer, Tensor image) {
    static const char SHADES[] = " .:-=+*#%@";
    const char *edge = "  +----------------------------+";
    print_line(printer, STYLE_DIM, edge);
    for (int row = 0; row < DIGIT_SIDE; row += 2) {
        char line[DIGIT_SIDE + 1] = "";
        for (int column = 0; column < DIGIT_SIDE; column++) {
            float ink =
                (*tensor_at(image, 0, 0, row, column) + *tensor_at(image, 0, 0, row + 1, column)) /
                2;
            line[column] = SHADES[(int)(ink * (sizeof SHADES - 1.01))];
        }
        print_text(printer, STYLE_DIM, "  |");
        print_text(printer, STYLE_BOLD, line);
        print_line(printer, STYLE_DIM, "|");
    }
    print_line(printer, STYLE_DIM, edge);
}

static void print_digit(const Printer *printer, const VerifyResult *result) {
    Arena *arena = printer->arena;
    Map shown = {0};
    EACH (probe, result->probes) {
        const TaskResult *read = probe_result(*probe, "digit");
        if (!read)
            continue;
        if (!shown.count) {
            print_gap(printer);
            draw_digit(printer, result->digit);
        }
        const char *title =
            result->devices.count > 1
                ? SAY(arena, MSG_VERIFY_ON_GPU, (*probe)->title, str_number(arena, (*probe)->gpu))
                : (*probe)->title;
        const char *line = SAY(arena, read->passed ? MSG_VERIFY_READS : MSG_VERIFY_MISREADS, title,
                               str_number(arena, network_choice(read->values)));
        if (map_add(arena, &shown, line))
            print_line(printer, read->passed ? STYLE_GOOD : STYLE_BAD, line);
    }
}

void print_verify(const Printer *printer, const VerifyResult *result) {
    Arena *arena = printer->arena;
    if (result->target) {
        print_check_target(printer, result->target);
    } else {
        print_padded(printer, STYLE_DIM, text_of(MSG_LABEL_TARGET), LABEL_WIDTH);
        print_line(printer, STYLE_PLAIN,
                   result->prefix ? result->prefix : text_of(MSG_VERIFY_THE_SYSTEM));
    }
    print_probes(printer, result);
    print_mapped(printer, result->probes);
    if (result->compiler) {
        print_gap(printer);
        print_line(printer, STYLE_BOLD, text_of(MSG_VERIFY_FLAGS));
        print_line(printer, STYLE_COMMAND,
                   str_format(arena, "  %s program.c %s", result->compiler,
                              quote_words(arena, result->flags)));
    }
    print_findings(printer, result->findings);
    print_digit(printer, result);
    bool passed = !findings_have_error(result->findings);
    print_gap(printer);
    print_line(printer, passed ? STYLE_GOOD : STYLE_BAD,
               text_of(passed ? MSG_VERIFY_PASSED : MSG_VERIFY_NOT_PASSED));
}
