// One component in one target: replayed, diagnosed, and tried again with what could fix it.
#ifndef ONGPU_CHECK_VERDICT_H
#define ONGPU_CHECK_VERDICT_H

#include "check/check.h"
#include "program/program.h"

// A target that programs are tried in.
typedef struct {
    Survey *survey;
    Components components;
    Facts facts;    // all but the trace
    bool is_script; // the user's own program is judged, and no imagined one
} Trial;

// The target's process, before it imports anything.
Process *verdict_start_process(const Survey *survey);
// The interpreter that really runs, with the DLL folders that it registers.
Process *verdict_start_windows_python(const Survey *survey, LoaderSetup setup);
// The program that uses only this component, as the request says that it is written.
Program trial_program_for(const Trial *trial, const CheckRequest *request,
                          const Component *component, const char *provider);
// A replay in a fresh process, which needs none of the facts.
const Trace *trial_replay(const Trial *trial, Program program);
// One replay, with its findings as they come.
ComponentResult trial_run(const Trial *trial, Program program);
// A fix removes the fault altogether and brings no new one.
bool verdict_is_avoided(const Finding *finding, Findings before, Findings after);
ComponentResult verdict_for(const Trial *trial, const CheckRequest *request, const Trace *trace);

#endif
