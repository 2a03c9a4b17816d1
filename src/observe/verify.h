// Real work on every visible GPU, layer by layer, compared with the CPU's results.
#ifndef ONGPU_OBSERVE_VERIFY_H
#define ONGPU_OBSERVE_VERIFY_H

#include "observe/verify/probe.h"

typedef struct {
    CheckRequest check;     // with one target at most
    const char *prefix;     // in place of a target; may be NULL
    const char *digit_file; // NULL for one of the samples
    int limit_ms;           // for each child; 0 for its own
    Strings only; // where there are any, only these components are put to work, and no library
} VerifyRequest;

typedef struct {
    const char *error;
    const Target *target; // may be NULL, as may the next
    const char *prefix;
    Devices devices;
    Probes probes;
    Findings findings; // errors first
    bool gpu_worked;

    Tensor digit;
    int written;          // the digit that a sample shows, or -1 for the user's own
    const char *compiler; // with the flags of a program that was built and ran; else NULL
    Strings flags;
} VerifyResult;

VerifyResult verify_run(Arena *arena, const VerifyRequest *request);

#endif
