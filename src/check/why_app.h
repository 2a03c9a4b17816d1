// For `why`: all that an app loads on its way to the GPU, as if that were one load.
#ifndef ONGPU_CHECK_WHY_APP_H
#define ONGPU_CHECK_WHY_APP_H

#include "check/session.h"
#include "finding/finding.h"

typedef struct {
    Survey *survey;
    Process *process;
    Load load;
    Findings findings;
} AppLoad;

// `app` has entries.
AppLoad why_replay_app(Session *session, const App *app);

#endif
