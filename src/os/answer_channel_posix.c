#include "os/answer_channel.h"

#include <stdio.h>

void answer_channel_write(Arena *arena, const char *line) {
    (void)arena;
    dprintf(ANSWER_CHANNEL, "%s\n", line);
}
