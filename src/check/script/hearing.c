#include "check/script/hearing.h"

ScriptReplay hearing_replay(const Hearing *hearing, Program program, bool hopeful) {
    const Trial *trial = &hearing->trial;
    return script_replay(trial->survey, trial->components, verdict_start_process(trial->survey),
                         program, (ReplayOptions){hearing->request->provider, hopeful});
}

Findings hearing_diagnose(const Hearing *hearing, const Trace *trace) {
    Facts facts = hearing->trial.facts;
    facts.trace = trace;
    return diagnose_trace(&facts);
}

void hearing_apply_doubts(const Hearing *hearing, Finding *finding, const Step *step,
                          const char *lost) {
    Arena *arena = hearing->arena;
    if (!step->doubts || !finding_doubt(finding))
        return;
    Message why = step->doubts & DOUBT_POSSIBLE     ? MSG_ONLY_POSSIBLE
                  : step->doubts & DOUBT_OF_LIBRARY ? MSG_IMPORT_IS_CAUGHT_BY_LIBRARY
                                                    : MSG_IMPORT_IS_CAUGHT;
    finding_evidence(arena, finding, SAY(arena, why, lost));
}
