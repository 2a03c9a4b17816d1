#include "share/streams.h"

#include "base/map.h"
#include "explain/encoding.h"
#include "os/input.h"
#include "os/system.h"
#include "share/rewrite.h"
#include "source/source.h"
#include "text/text.h"

#include <ctype.h>
#include <string.h>

enum { CHUNK = 16 * 1024, SRUN_LINE = 1024, LONGEST_LABEL = 255 };

typedef struct {
    Arena *arena;
    Streams result;
    Map by_label;
    Stream *plain;
} Sorter;

static Stream *add_stream(Sorter *sorter, const char *label) {
    Stream *stream = NEW(sorter->arena, Stream);
    stream->label = str_copy(sorter->arena, label);
    PUSH(sorter->arena, sorter->result.streams, stream);
    if (label)
        map_put(sorter->arena, &sorter->by_label, stream->label, stream);
    return stream;
}

// Moves past "12: ", "node12: " or "[pod/name/container] ". No line of JSON starts like these.
static const char *take_label(char **line) {
    bool bracket = **line == '[' && str_starts(*line, "[pod/");
    char *label = *line + (bracket ? strlen("[pod/") : 0);
    if (!isalnum((unsigned char)*label))
        return NULL;
    size_t size = 1; // not strspn, which sets up a table at every line
    while (isalnum((unsigned char)label[size]) || is_among(label[size], bracket ? "._-/" : "._-"))
        size++;
    if (size > LONGEST_LABEL || label[size] != (bracket ? ']' : ':') || label[size + 1] != ' ')
        return NULL;
    *line = label + size + 2;
    label[strcspn(label, "/]:")] = '\0';
    return label;
}

static void sort_line(Sorter *sorter, char *line) {
    line += strspn(line, " \t>"); // mail and Markdown quote with '>'
    const char *label = take_label(&line);
    Stream *stream = label ? map_get(&sorter->by_label, label) : sorter->plain;
    stream = stream ? stream : add_stream(sorter, label);
    size_t size = strlen(line), indent = stream->line_open ? 0 : strspn(line, " ");
    stream->line_open = label && size == SRUN_LINE;
    buffer_append(sorter->arena, &stream->text, line + indent, size - indent);
    if (!stream->line_open)
        PUSH(sorter->arena, stream->text, '\n');
}

// Leaves an unfinished line in `pending`. The bytes before `from` hold no line end.
static void sort_lines(Sorter *sorter, Buffer *pending, size_t from) {
    char *line = pending->items, *stop = line + pending->count;
    for (char *end = line + from; (end = memchr(end, '\n', (size_t)(stop - end))); line = ++end) {
        end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
        sort_line(sorter, line);
    }
    pending->count = (size_t)(stop - line);
    if (line != pending->items)
        memmove(pending->items, line, pending->count);
}

static const char *too_large(Arena *arena) {
    return SAY(arena, MSG_REPORTS_TOO_LARGE, str_number(arena, STREAMS_LIMIT >> 20));
}

static const char *sort_input(Sorter *sorter, Input *input) {
    Arena *arena = sorter->arena;
    char raw[CHUNK], decoded[CHUNK * ENCODING_GROWTH];
    Decoder decoder = {arena};
    Buffer pending = {0};
    size_t held = 0, total = 0;
    for (bool last = false; !last;) {
        size_t count = input_read(input, raw + held, CHUNK - held), used = 0;
        last = !count;
        held += count;
        total += count;
        if (total > STREAMS_LIMIT)
            return too_large(arena);
        if (!last && held < CHUNK) // the encoding shows only in enough bytes
            continue;
        size_t from = pending.count;
        size_t size = encoding_decode(&decoder, (const uint8_t *)raw, held, last, decoded, &used);
        memmove(raw, raw + used, held -= used);
        buffer_append(arena, &pending, decoded, size);
        if (last)
            buffer_add(arena, &pending, "\n");
        if (pending.count)
            sort_lines(sorter, &pending, from);
    }
    return input->problem;
}

Streams streams_read(Arena *arena, const char *path) {
    Source own = {arena, .cwd = system_cwd(arena)};
    if (path && source_info(&own, path).size > STREAMS_LIMIT)
        return (Streams){.problem = too_large(arena)};
    Sorter sorter = {arena};
    sorter.plain = add_stream(&sorter, NULL);
    sorter.result.problem = sort_input(&sorter, input_open(arena, path));
    EACH (stream, sorter.result.streams)
        buffer_finish(arena, &(*stream)->text);
    return sorter.result;
}
