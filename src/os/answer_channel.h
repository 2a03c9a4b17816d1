// Where an isolated child answers, because libraries print what they like on the standard streams.
// It is a descriptor, which on Windows would not survive the launcher of a venv; there the child
// appends to the file that a variable names.
#ifndef ONGPU_OS_ANSWER_CHANNEL_H
#define ONGPU_OS_ANSWER_CHANNEL_H

#include "base/arena.h"

enum { ANSWER_CHANNEL = 3 };
#define ANSWER_VARIABLE "ONGPU_ANSWER"

// For the child: adds a line to its answer.
void answer_channel_write(Arena *arena, const char *line);

#endif
