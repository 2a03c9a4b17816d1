// What the parts of a program's check share.
#ifndef ONGPU_CHECK_SCRIPT_HEARING_H
#define ONGPU_CHECK_SCRIPT_HEARING_H

#include "check/verdict.h"
#include "program/follow/follow.h"
#include "program/script_replay.h"

typedef struct {
    Arena *arena;
    Trial trial; // its facts have the variables as the program sets them
    const CheckRequest *request;
    const Script *script;
    Followed followed;
    ScriptReplay replay;
} Hearing;

// A replay of other steps, in a fresh process.
ScriptReplay hearing_replay(const Hearing *hearing, Program program, bool hopeful);
Findings hearing_diagnose(const Hearing *hearing, const Trace *trace);
// Lowers the level and the effect of a finding about a step that has doubts, and says why.
void hearing_apply_doubts(const Hearing *hearing, Finding *finding, const Step *step,
                          const char *lost);

// lines.c: what is wrong with the program's own lines, whatever its components do.
void lines_report(const Hearing *hearing, Findings *findings);

// cures.c: tries what would avoid a component's faults: possible steps, and one more line.
void cures_try(const Hearing *hearing, const Role *role, Findings findings);

#endif
