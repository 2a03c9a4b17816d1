#include "ortbuild/script.h"

#include "base/path.h"
#include "base/quote.h"

#include <string.h>

// Only the tests, the fuzzer, WebAssembly and the extra operators use them; none is built.
static const char UNUSED_SUBMODULES[] = "emsdk libprotobuf-mutator onnx onnxruntime-extensions";

// The link comes last, so the real failure takes the whole build to show.
static void check_path(Arena *arena, const Checkout *checkout, Findings *findings) {
    if (checkout->splits_own_path && strpbrk(checkout->top, " \t'\""))
        finding_fix(arena,
                    build_error(arena, findings, CODE_BUILD_FOLDER_UNFIT, checkout->top,
                                SAY(arena, MSG_BUILD_ODD_SOURCE, checkout->top)),
                    text_of(MSG_BUILD_MOVE_SOURCE), NULL);
}

static void check_submodules(Arena *arena, const Checkout *checkout, Findings *findings) {
    Strings unused = str_words(arena, UNUSED_SUBMODULES, " "), needed = {0};
    Strings command = WORDS(arena, "git", "-C", checkout->top, "submodule", "update", "--init",
                            "--recursive", "--");
    EACH (path, checkout->empty_submodules) {
        if (strings_contain(unused, path_name(*path)))
            continue;
        PUSH(arena, needed, *path);
        PUSH(arena, command, *path);
    }
    if (!needed.count)
        return;
    Finding *finding =
        build_error(arena, findings, CODE_BUILD_SOURCE_INCOMPLETE, needed.items[0],
                    SAY(arena, MSG_BUILD_EMPTY_SUBMODULES, text_list(arena, needed)));
    finding->subjects = needed;
    finding_fix(arena, finding, NULL, quote_command(arena, command));
}

// The script's parser takes any start of a flag.
static bool is_known(const Checkout *checkout, const char *flag) {
    EACH (known, checkout->flags) {
        if (str_starts(*known, flag))
            return true;
    }
    return false;
}

static void check_flags(const Trials *trials, const Checkout *checkout, Findings *findings) {
    Arena *arena = trials->arena;
    EACH (word, trials->request->arguments) {
        const char *flag = str_until(arena, *word, "=");
        if (str_starts(flag, "--") && !is_known(checkout, flag))
            build_error(arena, findings, CODE_BUILD_FLAG_UNKNOWN, flag,
                        SAY(arena, MSG_BUILD_FLAG_UNKNOWN, checkout->needs.version, flag));
    }
}

// The parser judges each value as it goes, and stops at --help before anything is done.
static const char *complaint_about(Trials *trials, const Checkout *checkout,
                                   const BuildPython *python, Strings arguments) {
    Arena *arena = trials->arena;
    Strings words = WORDS(arena, python->path, "-B", checkout->script);
    // After a bare "--", --help would be an operand.
    for (size_t i = 0; i < arguments.count && !str_equal(arguments.items[i], "--"); i++)
        PUSH(arena, words, arguments.items[i]);
    PUSH(arena, words, "--help");
    SubprocessResult result = trial_command(trials, words);
    Strings lines = str_words(arena, result.errors, "\n");
    if (!result.status)
        return NULL;
    return lines.count ? lines.items[lines.count - 1] : trial_complaint(arena, result);
}

static void try_script(Trials *trials, const Checkout *checkout, const BuildPython *python,
                       Findings *findings) {
    Arena *arena = trials->arena;
    const BuildRequest *request = trials->request;
    Strings own = WORDS(arena, request->config ? "--config" : NULL, request->config);
    EACH (word, request->arguments)
        PUSH(arena, own, *word);
    const char *refusal = complaint_about(trials, checkout, python, own);
    if (!refusal)
        return;
    const char *failure = complaint_about(trials, checkout, python, (Strings){0});
    Finding *finding =
        failure ? build_error(arena, findings, CODE_BUILD_SOURCE_INCOMPLETE, checkout->script,
                              SAY(arena, MSG_BUILD_SCRIPT_FAILS, checkout->script, python->path))
                : build_error(arena, findings, CODE_BUILD_FLAG_UNKNOWN, checkout->script,
                              SAY(arena, MSG_BUILD_ARGUMENTS_REFUSED, checkout->needs.version,
                                  quote_command(arena, own)));
    finding_evidence(arena, finding, failure ? failure : refusal);
}

void build_script_check(Trials *trials, const Checkout *checkout, const BuildPython *python,
                        Findings *findings) {
    const char *oldest_python = checkout->needs.python;
    check_path(trials->arena, checkout, findings);
    check_submodules(trials->arena, checkout, findings);
    check_flags(trials, checkout, findings);
    if (python->path && !(oldest_python && version_below(python->version, oldest_python)))
        try_script(trials, checkout, python, findings);
}
