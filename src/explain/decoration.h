// What terminals and log collectors add to a program's own line.
#ifndef ONGPU_EXPLAIN_DECORATION_H
#define ONGPU_EXPLAIN_DECORATION_H

#include <stddef.h>

// UTF-16 that was shown as bytes and then pasted has a space after every character. This takes
// them out in place, and returns the size that is left.
size_t decoration_drop_spacing(char *line, size_t size);
// Removes colour and cursor codes in place, and returns the size that is left.
size_t decoration_drop_colours(char *line, size_t size);
// The size of all the prefixes at the start of a line.
size_t decoration_prefix_size(const char *line, size_t size);

#endif
