// Holds check's predictions against what the probes saw.
#ifndef ONGPU_OBSERVE_VERIFY_PREDICTION_H
#define ONGPU_OBSERVE_VERIFY_PREDICTION_H

#include "observe/verify/probe.h"

// Adds one finding for all that differs. An error of check's that a pass refutes becomes a warning.
// `whole` says that the probes do all that check's `findings` are about.
void prediction_compare(const Source *source, Probes probes, bool whole, Findings *findings);

#endif
