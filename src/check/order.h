// Frameworks that work alone and break each other, because the first to load a library keeps it.
#ifndef ONGPU_CHECK_ORDER_H
#define ONGPU_CHECK_ORDER_H

#include "check/verdict.h"

// Adds a warning to each framework that another one, used first, would break.
void order_check(const Trial *trial, TargetResult *result);

#endif
