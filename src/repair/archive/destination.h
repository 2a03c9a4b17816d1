// What the place of an installation asks of a library, and who asks it.
#ifndef ONGPU_REPAIR_ARCHIVE_DESTINATION_H
#define ONGPU_REPAIR_ARCHIVE_DESTINATION_H

#include "check/check.h"

// A framework, a toolkit or an option.
typedef struct {
    const char *who;
    Version cuda;    // may be unknown
    Strings sonames; // NVIDIA's libraries that it asks for
    Objects files;   // those that it loads
} Consumer;

typedef LIST(Consumer) Consumers;

typedef struct {
    Survey *survey;
    const Host *host;
    Gpus gpus;
    uint16_t machine;
    const Python *python; // of the target; may be NULL
    // One entry of the first list that has any must be served.
    Consumers frameworks, prefix, toolkits;
    int cuda_major;       // by --cuda, which outranks those; else 0
    Libraries in_prefix;  // NVIDIA's libraries there
    Libraries in_machine; // and those of the target and the system
} Destination;

// `check` names at most one target. `library_folder` is the prefix's, or NULL to install into the
// target. Returns an error or NULL.
const char *destination_survey(Arena *arena, const CheckRequest *check, const char *library_folder,
                               Destination *destination);
// The first of `sonames` with that stem, or NULL.
const char *soname_with_stem(Arena *arena, Strings sonames, const char *stem);

#endif
