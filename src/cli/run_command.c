#include "cli/command.h"
#include "report/run_report.h"

// As env and timeout have them, so that they seldom meet a command's own.
enum { EXIT_NOT_ON_GPU = 123, EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

// Standard output is the command's, even for JSON.
static void report(const Invocation *invocation, const RunResult *result) {
    if (invocation->json)
        document_print(stderr, to_json_run(invocation->arena, result));
    else
        print_run(&invocation->errors, result);
}

static int fail(const Invocation *invocation, const char *error) {
    report(invocation, &(RunResult){error});
    return EXIT_OWN_FAILURE;
}

static void announce(const void *printer, Findings findings) {
    print_findings(printer, findings);
}

static int run(const Invocation *invocation) {
    RunRequest request = {invocation->arguments.operands,
                          option_given(&invocation->arguments, "warn"),
                          invocation->json ? NULL : announce, &invocation->errors};
    if (!request.command.count)
        return fail(invocation, text_of(MSG_RUN_USAGE));
    system_exit_on_lost_mapping(text_of(MSG_FILE_CHANGED), EXIT_OWN_FAILURE);
    RunResult result = run_guarded(invocation->arena, &request);
    report(invocation, &result);
    if (result.error)
        return result.ending.end == END_NOT_FOUND        ? EXIT_NOT_FOUND
               : result.ending.end == END_NOT_EXECUTABLE ? EXIT_CANNOT_RUN
                                                         : EXIT_OWN_FAILURE;
    if (!request.warn_only &&
        (result.fell_back || (!result.ending.status && !result.used_gpu && !result.unseen)))
        return EXIT_NOT_ON_GPU;
    if (result.ending.signal)
        foreground_die_by(result.ending.signal);
    return result.ending.status;
}

const Command RUN_COMMAND = {"run", "warn " COMMAND_FOLLOWS, MSG_HELP_RUN, run, fail};
