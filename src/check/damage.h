// Damaged lists and compiled files of a Python environment that no other finding names.
#ifndef ONGPU_CHECK_DAMAGE_H
#define ONGPU_CHECK_DAMAGE_H

#include "check/check.h"

void damage_report(Survey *survey, Findings *findings);

#endif
