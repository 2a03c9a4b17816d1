// A digit as the network takes it: 28x28 values, from 0 for paper to 1 for ink.
#ifndef ONGPU_OBSERVE_DIGIT_IMAGE_H
#define ONGPU_OBSERVE_DIGIT_IMAGE_H

#include "observe/digit/network.h"
#include "source/source.h"

// A handwritten `digit` that the network was not trained on.
Tensor digit_sample(Arena *arena, int digit);
// Reads a PGM of any size and polarity. Returns an error, or NULL.
const char *digit_read(const Source *source, const char *path, Tensor *image);

#endif
