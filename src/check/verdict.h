// One framework in one target: replayed, diagnosed, and tried again with what could fix it.
#ifndef ONGPU_CHECK_VERDICT_H
#define ONGPU_CHECK_VERDICT_H

#include "check/check.h"

typedef struct {
    Survey *survey;
    Facts facts; // all but the usage
    const Framework *framework;
} Trial;

// The target's process, before it imports anything.
Process *verdict_start_process(const Survey *survey);
// The interpreter that really runs, with the DLL folders that it registers.
Process *verdict_start_windows_python(const Survey *survey, LoaderSetup setup);
// One replay, with its findings as they come.
FrameworkResult trial_run(Trial trial, const char *provider, Scenario scenario);
// The replay that the request asks for, which needs none of the facts.
const Trace *verdict_replay(Trial trial, const CheckRequest *request);
FrameworkResult verdict_for(Trial trial, const CheckRequest *request, const Trace *trace);

#endif
