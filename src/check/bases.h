// Judges each component once, and passes the faults of a base on to what is built on it.
#ifndef ONGPU_CHECK_BASES_H
#define ONGPU_CHECK_BASES_H

#include "check/verdict.h"

typedef struct {
    const Trial *trial;
    const CheckRequest *request;
    Map entries;
    Map imported, required; // by some other component, each by its name
    bool faulty;            // some replay has met a fault
} Judging;

// Replays the component and its bases, which needs none of the trial's facts.
void bases_replay(Judging *judging, const Component *component);
// Takes a trace from another replay instead.
void bases_adopt(Judging *judging, const Trace *trace);
// For a component that has been replayed.
const ComponentResult *bases_judge(Judging *judging, const Component *component);

#endif
