// How the rest of a log makes a message's causes more or less likely.
#ifndef ONGPU_EXPLAIN_WEIGHTS_H
#define ONGPU_EXPLAIN_WEIGHTS_H

#include "explain/scan.h"

typedef LIST(Weight) Weights;

Weights log_weights(Arena *arena, const LogFacts *facts);
// A cause's share once the weights are taken into account.
int cause_share(Cause cause, Weights weights);

#endif
