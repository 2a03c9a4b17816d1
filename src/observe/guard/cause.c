#include "observe/guard/cause.h"

#include "base/path.h"
#include "base/utf8.h"
#include "recipes/recipes.h"

enum { LONGEST_ERROR = 300 };

static Findings faults_of(Arena *arena, const CheckRequest *request) {
    CheckResult result = check_run(arena, request);
    Findings faults = {0};
    EACH (target, result.targets) {
        EACH (finding, target->findings) {
            if ((*finding)->level != LEVEL_NOTE)
                PUSH(arena, faults, *finding);
        }
    }
    return faults;
}

Findings cause_find(Arena *arena, CheckRequest request, const char *framework) {
    request.framework = framework;
    if (framework && !recipe_named(arena, framework))
        return (Findings){0};
    Findings faults = faults_of(arena, &request);
    if (faults.count && faults.items[0]->code == CODE_FRAMEWORK_MISSING) {
        request.framework = NATIVE.name;
        request.provider = NULL;
        faults = faults_of(arena, &request);
    }
    return faults.count && faults.items[0]->code == CODE_FRAMEWORK_MISSING ? (Findings){0} : faults;
}

void cause_report(Arena *arena, Findings *findings, Finding *observed, Findings causes) {
    if (!causes.count)
        finding_evidence(arena, observed, text_of(MSG_NO_CAUSE_IN_FILES));
    EACH (cause, causes) {
        if (!finding_occurs_in(*findings, *cause))
            PUSH(arena, *findings, *cause);
    }
    PUSH(arena, *findings, observed);
}

Finding *cause_observed(Arena *arena, Code code, const char *framework, const char *message) {
    Findings alone = {0};
    Finding *finding =
        finding_add(arena, &alone, code, (Effect){STAGE_FIRST_USE, VERDICT_CPU_FALLBACK}, message);
    strings_add(arena, &finding->frameworks, framework);
    return finding;
}

const char *cause_short_error(Arena *arena, const char *error) {
    // Source paths and C++ signatures come before these.
    static const char *const STARTS[] = {"CUDA failure", "CUDNN_FE failure", "CUDNN failure",
                                         "CUBLAS failure", "Please install"};
    const char *start = NULL;
    for (size_t i = 0; !start && i < COUNT_OF(STARTS); i++)
        start = strstr(error, STARTS[i]);
    char *line = str_trim(arena, start ? str_until(arena, start, ";\n")
                                       : str_replace(arena, error, "\n", " "));
    return utf8_shorten(arena, line, LONGEST_ERROR);
}

const char *framework_of_file(const char *path) {
    static const struct {
        const char *framework, *prefix;
    } MARKS[] = {
#define MARK(prefix) {RECIPE_NAME, (prefix)},
#include "observe/guard/marks.def"
    };
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        if (str_starts(path_name(path), MARKS[i].prefix))
            return MARKS[i].framework;
    }
    return NULL;
}
