// Wheels for another CUDA that have overwritten or that shadow those that a component needs.
#ifndef ONGPU_REPLAY_INTRUDERS_H
#define ONGPU_REPLAY_INTRUDERS_H

#include "replay/trace.h"

void find_intruders(Survey *survey, Trace *trace);

#endif
