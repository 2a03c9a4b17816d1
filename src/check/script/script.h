// A Python program as the target: only what it reaches is judged, at the line that leads there.
#ifndef ONGPU_CHECK_SCRIPT_SCRIPT_H
#define ONGPU_CHECK_SCRIPT_SCRIPT_H

#include "check/verdict.h"

// Sets the result's `script` and `components`, and adds the findings that are no component's.
void script_check(const Trial *trial, const CheckRequest *request, TargetResult *result);

#endif
