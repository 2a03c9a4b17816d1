#include "observe/verify/causes.h"

#include "base/utf8.h"
#include "observe/verify/log_cause.h"

enum { QUOTED_LINES = 3, LONGEST_QUOTE = 300 };

static const struct {
    Code code;
    Message message, fix;
} FAILURES[] = {
    [OUTCOME_FELL_BACK] = {CODE_PROBE_FELL_BACK, MSG_VERIFY_FELL_BACK, MSG_VERIFY_FIX_READ_LOG},
    [OUTCOME_WRONG] = {CODE_WRONG_RESULT, MSG_VERIFY_WRONG, MSG_VERIFY_FIX_WRONG},
    [OUTCOME_FAILED] = {CODE_PROBE_FAILED, MSG_VERIFY_FAILED, MSG_VERIFY_FIX_READ_LOG},
    [OUTCOME_CRASHED] = {CODE_PROBE_CRASHED, MSG_VERIFY_CRASHED, MSG_VERIFY_FIX_READ_LOG},
    [OUTCOME_TIMED_OUT] = {CODE_PROBE_TIMED_OUT, MSG_VERIFY_HUNG, MSG_VERIFY_FIX_HUNG},
};

typedef struct {
    Outcome outcome;
    const Finding *cause; // may be NULL
    bool harmless;
    Probes probes;
} Failure;

static Finding *suspect_of(const Probe *probe) {
    Finding *chosen = NULL;
    EACH (entry, probe->suspects) {
        Effect effect = (*entry)->effect;
        if (effect.verdict >= VERDICT_CPU_FALLBACK &&
            (!chosen || effect.stage < chosen->effect.stage))
            chosen = *entry;
    }
    return chosen;
}

static const Finding *find_cause(Arena *arena, const Probe *probe, bool harmless,
                                 Findings *findings) {
    Finding *cause = suspect_of(probe);
    if (cause) {
        cause->level = LEVEL_ERROR; // a fault that a preload would avoid has now struck
        return cause;
    }
    size_t known = findings->count;
    const char *symptom = probe->symptom ? probe->symptom : "";
    cause =
        log_cause(arena, str_format(arena, "%s\n%s\n", probe->ending.output, symptom), findings);
    if (harmless && findings->count > known)
        cause->level = LEVEL_WARNING;
    return cause;
}

static bool is_alike(const Failure *a, const Failure *b) {
    return a->outcome == b->outcome && a->cause == b->cause && a->harmless == b->harmless;
}

static void quote_output(Arena *arena, Finding *finding, const Probe *probe) {
    Strings lines = str_words(arena, probe->ending.output, "\r\n");
    for (size_t i = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0; i < lines.count;
         i++) {
        const char *line = utf8_shorten(arena, lines.items[i], LONGEST_QUOTE);
        if (!str_contains(probe->detail, lines.items[i]))
            finding_evidence(arena, finding, SAY(arena, MSG_VERIFY_PRINTED, line));
    }
}

static void report(Arena *arena, const Failure *failure, bool many_gpus, Findings *findings) {
    Strings titles = {0};
    EACH (probe, failure->probes)
        strings_add(arena, &titles, (*probe)->title);
    Verdict verdict = failure->outcome == OUTCOME_FELL_BACK ? VERDICT_CPU_FALLBACK : VERDICT_FAILS;
    Finding *finding = finding_add(
        arena, findings, FAILURES[failure->outcome].code, (Effect){STAGE_FIRST_USE, verdict},
        SAY(arena, FAILURES[failure->outcome].message, text_list(arena, titles)));
    EACH (entry, failure->probes) {
        const Probe *probe = *entry;
        const char *title =
            many_gpus && probe->gpu != NO_GPU
                ? SAY(arena, MSG_VERIFY_ON_GPU, probe->title, str_number(arena, probe->gpu))
                : probe->title;
        finding_subject(arena, finding, probe->name);
        finding_evidence(arena, finding, SAY(arena, MSG_VERIFY_DETAIL, title, probe->detail));
        EACH (name, probe->frameworks)
            strings_add(arena, &finding->frameworks, *name);
        if (!failure->cause)
            quote_output(arena, finding, probe);
    }
    const Finding *cause = failure->cause;
    if (failure->harmless) {
        finding->level = LEVEL_WARNING;
        finding_evidence(arena, finding, text_of(MSG_VERIFY_DISPENSABLE));
    }
    if (cause)
        finding_evidence(arena, finding,
                         SAY(arena,
                             cause->level == LEVEL_ERROR || failure->harmless
                                 ? MSG_VERIFY_CAUSE
                                 : MSG_VERIFY_LIKELY_CAUSE,
                             code_name(cause->code), cause->message));
    else
        finding_fix(arena, finding, text_of(FAILURES[failure->outcome].fix), NULL);
}

static void report_odd_versions(Arena *arena, const Probe *probe, Findings *findings) {
    EACH (sentence, probe->odd_versions) {
        Finding twin = {CODE_LIBRARY_MIXED, .message = *sentence};
        if (!finding_occurs_in(*findings, &twin))
            finding_fix(arena, finding_add(arena, findings, twin.code, FIRST_USE_FAILS, *sentence),
                        text_of(MSG_VERIFY_FIX_HEADER), NULL);
    }
}

void causes_add_failures(Arena *arena, Probes probes, bool many_gpus, Findings *findings) {
    LIST(Failure) failures = {0};
    EACH (entry, probes) {
        Probe *probe = *entry;
        report_odd_versions(arena, probe, findings);
        if (!probe_failed(probe))
            continue;
        // Wrong numbers and a stuck GPU are never harmless.
        bool harmless = probe->dispensable &&
                        (probe->outcome == OUTCOME_FAILED || probe->outcome == OUTCOME_CRASHED);
        Failure own = {probe->outcome, find_cause(arena, probe, harmless, findings), harmless};
        size_t at = 0;
        while (at < failures.count && !is_alike(&failures.items[at], &own))
            at++;
        if (at == failures.count)
            PUSH(arena, failures, own);
        PUSH(arena, failures.items[at].probes, probe);
    }
    EACH (failure, failures)
        report(arena, failure, many_gpus, findings);
}
