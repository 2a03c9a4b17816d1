// Installs NVIDIA's archives, given as files or by name, into a prefix or a Python environment.
#ifndef ONGPU_REPAIR_ARCHIVE_INSTALL_H
#define ONGPU_REPAIR_ARCHIVE_INSTALL_H

#include "repair/archive/redist.h"
#include "repair/plan/fix.h"

typedef struct {
    FixRequest fix; // the target, if any, the hardware and the options
    Strings archives, names;
    const char *prefix; // NULL to install into the target
    int cuda_major;     // 0 to work it out
    const char *mirror; // NULL for NVIDIA's server
} ArchiveRequest;

typedef struct {
    Release release;
    const char *libraries; // their folder
} Installation;

typedef struct {
    const char *error;
    FixOutcome outcome;
    const char *top; // the prefix or environment; may be NULL after an error
    LIST(Installation) installations;
    Findings findings;    // a refusal, or what is left to do
    const FixResult *fix; // where the files went on to a Python environment's repair; else NULL
} ArchiveResult;

ArchiveResult archives_install(Arena *arena, const ArchiveRequest *request);

#endif
