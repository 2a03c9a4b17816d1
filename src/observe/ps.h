// The live processes that hold a GPU framework, and where each does its work.
#ifndef ONGPU_OBSERVE_PS_H
#define ONGPU_OBSERVE_PS_H

#include "finding/finding.h"
#include "machine/live.h"

typedef enum { STATE_NOT_ASKED, STATE_GPU, STATE_UNKNOWN, STATE_FELL_BACK } LiveState;

typedef struct {
    const char *name;
    LiveState state;
    Message basis; // what the state rests on
} LiveFramework;

typedef struct {
    int pid;
    LiveState state; // of its frameworks', the one that most needs attention
    Strings command;
    LIST(LiveFramework) frameworks;
    Strings libraries; // NVIDIA's, and ONNX Runtime's providers
} PsProcess;

typedef struct {
    const char *error;
    LIST(PsProcess) processes;
    size_t unreadable; // other users' processes
    Findings findings;
} PsResult;

// `pid` is 0 for every process.
PsResult ps_survey(Arena *arena, int pid);
const char *live_state_name(LiveState state);

#endif
