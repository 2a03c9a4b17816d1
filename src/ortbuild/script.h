// Whether the checkout's own script can build here, with the user's arguments.
#ifndef ONGPU_ORTBUILD_SCRIPT_H
#define ONGPU_ORTBUILD_SCRIPT_H

#include "ortbuild/checkout.h"
#include "ortbuild/tools.h"

void build_script_check(Trials *trials, const Checkout *checkout, const BuildPython *python,
                        Findings *findings);

#endif
