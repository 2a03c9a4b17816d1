// Clean text to sightings, through a window that slides over it.
#ifndef ONGPU_EXPLAIN_MATCHER_H
#define ONGPU_EXPLAIN_MATCHER_H

#include "explain/scan.h"

typedef struct Matcher Matcher;

Matcher *matcher_create(Arena *arena);
void matcher_feed(Matcher *matcher, const char *text, size_t size);
LogFacts matcher_finish(Matcher *matcher);

#endif
