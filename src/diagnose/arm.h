// What differs on aarch64: few GPU builds are published, and Jetsons and servers have their own.
#ifndef ONGPU_DIAGNOSE_ARM_H
#define ONGPU_DIAGNOSE_ARM_H

#include "diagnose/diagnose.h"
#include "machine/jetson.h"

// True for an aarch64 Linux target, and for any on a Jetson.
bool arm_applies(const Facts *facts);
// As recipe_build, for this machine.
const Build *arm_build(const Facts *facts, int cuda_major);
// Says what to do where no published build fits.
void arm_advise_own_build(const Facts *facts, Finding *finding);
// Adds JetPack's packages for these libraries, where `facts` is a Jetson that needs its own builds.
void jetson_advise_libraries(const Facts *facts, Finding *finding, Strings sonames);
// False where PyPI lacks one of these libraries for the target's processor.
bool arm_has_wheels(const Facts *facts, Strings sonames);
// True for a library that is built for the other kind of Arm machine.
bool arm_is_misfit(const Facts *facts, const Library *library);

// Builds for the other kind of machine. It goes last, since it also completes the others' advice.
void rule_arm(const Facts *facts, Findings *findings);
// Stands in for the test of the driver's age.
void rule_jetpack_age(const Facts *facts, Findings *findings);

// A fault in a Jetson's driver; `message` is NULL where there is none.
typedef struct {
    Code code;
    Strings subjects;
    const char *message, *evidence, *advice, *command;
} JetsonFault;

JetsonFault jetson_driver_fault(const Facts *facts);
// "JetPack 6.2", or "Jetson Linux R28" where that is all that is known.
const char *jetpack_title(Arena *arena, const Host *host);

#endif
