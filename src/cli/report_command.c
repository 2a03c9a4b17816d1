#include "cli/command.h"
#include "report/share_report.h"
#include "share/names.h"

// Both sides may show in a report: the machine that is inspected, and the one that ongpu runs on.
static Identity identity_of(Arena *arena, SessionOptions inspected) {
    Identity identity = {0};
    const SessionOptions sides[] = {inspected, {0}};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const Session *session = session_open(arena, sides[i]);
        identity_survey(&session->source, session->variables, &identity);
    }
    return identity;
}

// A diff quotes the user's program, which is not for sharing.
static void leave_out_source(const CheckResult *result) {
    EACH (one, result->targets) {
        EACH (finding, one->findings)
            (*finding)->diff = (Strings){0};
    }
}

static int run(const Invocation *invocation) {
    Arena *arena = invocation->arena;
    CheckRequest request = {.targets = invocation->arguments.operands, .wants_setup = true};
    const char *error = request.targets.count > 1 ? text_of(MSG_REPORT_USAGE)
                                                  : read_check_options(invocation, &request);
    error = error ? error : read_check_scope(invocation, &request);
    if (error)
        return command_fail(invocation, error);
    CheckResult result = check_run(arena, &request);
    leave_out_source(&result);
    if (result.error)
        return command_fail(invocation, result.error);
    // A target that cannot be used still gets a report: on a cluster, that node is an odd one.
    Identity identity = identity_of(arena, request.session);
    // Only the operand shows where a name with a space ends, where an error quotes it.
    EACH (target, request.targets)
        learn_names(arena, &identity, *target, false);
    json_t *report =
        to_json_report(arena, &result, &identity, option_value(&invocation->arguments, "label"));
    if (invocation->json)
        document_print(stdout, report);
    else
        print_report_markdown(&invocation->out, report);
    fflush(stdout);
    if (!check_error(&result))
        return check_found_error(&result) ? EXIT_FINDINGS : EXIT_CLEAN;
    print_error(&invocation->errors, check_error(&result));
    return EXIT_TROUBLE;
}

const Command REPORT_COMMAND = {"report",
                                CHECK_OPTIONS PROGRAM_OPTIONS "pid= label=", MSG_HELP_REPORT, run};
