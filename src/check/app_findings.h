// What is different about a shipped app: nobody installs packages into it, and ongpu cannot follow
// its own code.
#ifndef ONGPU_CHECK_APP_FINDINGS_H
#define ONGPU_CHECK_APP_FINDINGS_H

#include "replay/recipe.h"

// Whether the code of a frozen app names the component's function that preloads its libraries.
bool app_calls_preload(const Survey *survey, const Component *component);
// Gives them fixes that suit an app, and doubts those that its code may avoid. Does nothing for
// any other target.
void app_revise_findings(const Survey *survey, const Trace *trace, Findings findings);

#endif
