// Fixes that move a framework to another of its builds.
#ifndef ONGPU_DIAGNOSE_BUILDS_H
#define ONGPU_DIAGNOSE_BUILDS_H

#include "diagnose/diagnose.h"

// Each returns false, and adds nothing, where there is no such build or this machine cannot run it.
// `advice` takes the CUDA major as {0}.

// To the release for that CUDA that is nearest to the installed one.
bool fix_other_build(const Facts *facts, Finding *finding, Message advice, int cuda_major);
// To the release that the user has named, or to the newest where that is NULL.
bool fix_named_build(const Facts *facts, Finding *finding, int cuda_major, const char *release);
// To the newest CUDA below `ceiling`.
bool fix_newest_build(const Facts *facts, Finding *finding, Message advice, int ceiling);
// From a build without GPU support to one that has it.
bool fix_gpu_build(const Facts *facts, Finding *finding);
// To one that has code for a GPU which is older than all that this one has code for, or is not.
bool fix_build_for_gpu(const Facts *facts, Finding *finding, bool gpu_is_older);
// Where one finding leaves no way but another build, the others stop offering libraries for this.
void fixes_agree_on_build(Arena *arena, Findings findings);

#endif
