// The compiled modules of packages that have nothing to do with the GPU.
#ifndef ONGPU_PROGRAM_EXTENSIONS_H
#define ONGPU_PROGRAM_EXTENSIONS_H

#include "target/survey.h"

// Whether it is damaged, or links a library that is nowhere to be found, as OpenCV does libGL. A
// program has hundreds, so only those are worth a replay.
bool extension_may_fail(Survey *survey, Process *process, const char *path);

#endif
