// A signal does not say whether it went to the whole process group, where the foreground command
// has it already. An idle member of the group tells: it has the signal too.
#ifndef ONGPU_OS_SUBPROCESS_WITNESS_POSIX_H
#define ONGPU_OS_SUBPROCESS_WITNESS_POSIX_H

#include <stdbool.h>

typedef struct {
    int pid, link;
} Witness;

// Every signal must be blocked by now. Sets errno where it fails.
bool witness_start(Witness *witness);
// Each signal that it has had is told once.
bool witness_has_had(const Witness *witness, int signal_number);
void witness_stop(Witness *witness);

// For the witness and for this process, which must not hold the command's pipes open.
void close_inherited_pipes(void);

#endif
