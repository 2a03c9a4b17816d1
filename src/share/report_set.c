#include "share/report_set.h"

#include "base/map.h"
#include "base/path.h"
#include "os/system.h"
#include "share/abridge.h"
#include "share/streams.h"
#include "source/source.h"

#include <string.h>

enum { MOST_BODIES = 256 };

typedef struct {
    Arena *arena, *scratch; // the second lasts for one input
    ReportSet result;
    Map texts;  // one copy of each, since the machines of a cluster share nearly all
    Map names;  // how often each was given
    Map bodies; // an abridged report to its traits: most nodes of a cluster repeat one
} Reception;

static const char *keep(Reception *reception, const char *text) {
    char *kept = map_get(&reception->texts, text);
    if (!kept) {
        kept = str_copy(reception->arena, text);
        map_put(reception->arena, &reception->texts, kept, kept);
    }
    return kept;
}

static const char *unique_name(Reception *reception, const char *name) {
    Arena *arena = reception->arena;
    name = keep(reception, name);
    size_t *count = map_get(&reception->names, name);
    if (!count) {
        count = NEW(arena, size_t);
        map_put(arena, &reception->names, name, count);
    }
    return ++*count == 1 ? name : str_format(arena, "%s#%zu", name, *count);
}

static Traits keep_traits(Reception *reception, const json_t *report) {
    Traits traits = traits_of(reception->scratch, report), kept = {0};
    EACH (trait, traits)
        PUSH(reception->arena, kept,
             (Trait){trait->kind, keep(reception, trait->subject), keep(reception, trait->value)});
    return kept;
}

static void add_problem(Reception *reception, Message message, const char *origin,
                        const char *detail) {
    const char *problem = SAY(reception->arena, message, origin, detail);
    PUSH(reception->arena, reception->result.problems, problem);
}

static void receive(Reception *reception, const json_t *stamp, Traits traits, const char *origin) {
    const json_t *format = json_object_get(stamp, "format");
    const char *label = field_text(stamp, "label");
    if (!json_is_integer(format)) // other JSON may stand in a bug report too
        return;
    if (json_integer_value(format) > REPORT_FORMAT) {
        add_problem(reception, MSG_REPORT_TOO_NEW, origin,
                    str_number(reception->arena, json_integer_value(format)));
        return;
    }
    Machine machine = {unique_name(reception, str_empty(label) ? origin : label), traits};
    PUSH(reception->arena, reception->result.machines, machine);
}

// Moves `at` past the value. After an error it stays on the last character that was read, which
// may open the next report where this one was cut short.
static json_t *parse(const char **at, const char *end) {
    json_error_t error;
    json_t *value = json_loadb(*at, (size_t)(end - *at),
                               JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
    *at += value ? error.position : error.position > 2 ? error.position - 1 : 1;
    return value;
}

// NULL where the text is no JSON.
static const Traits *traits_of_body(Reception *reception, const char *body) {
    Traits *traits = map_get(&reception->bodies, body);
    json_t *document = traits ? NULL : json_loads(body, JSON_REJECT_DUPLICATES, NULL);
    if (!document)
        return traits;
    traits = NEW(reception->arena, Traits);
    *traits = keep_traits(reception, document);
    json_decref(document);
    if (reception->bodies.count < MOST_BODIES)
        map_put(reception->arena, &reception->bodies, str_copy(reception->arena, body), traits);
    return traits;
}

// Reads a report from the value of its stamp on. False where it is damaged.
static bool read_stamped(Reception *reception, const char **at, const char *end,
                         const char *origin) {
    json_t *stamp = parse(at, end);
    const char *body = stamp ? abridge_report(reception->scratch, at) : NULL;
    const Traits *traits = body ? traits_of_body(reception, body) : NULL;
    if (traits)
        receive(reception, stamp, *traits, origin);
    json_decref(stamp);
    return traits;
}

// Reads the object at `*at` and moves past it. False where it is a damaged report.
static bool read_object(Reception *reception, const char **at, const char *end,
                        const char *origin) {
    const char *key = *at + 1 + strspn(*at + 1, JSON_SPACE);
    bool stamped = str_starts(key, STAMP_KEY);
    const char *rest = stamped ? key + strlen(STAMP_KEY) : NULL;
    if (stamped && read_stamped(reception, &rest, end, origin)) {
        *at = rest;
        return true;
    }
    // Another tool may have moved the stamp.
    json_t *document = parse(at, end);
    const json_t *stamp = json_object_get(document, "report");
    if (stamp)
        receive(reception, stamp, keep_traits(reception, document), origin);
    bool whole = document;
    json_decref(document);
    return whole || !stamped;
}

static void read_stream(Reception *reception, const Stream *stream, const char *origin) {
    const char *end = stream->text.items + stream->text.count;
    bool damaged = false;
    for (const char *at = stream->text.items; (at = strchr(at, '{'));)
        damaged |= !read_object(reception, &at, end, origin);
    if (damaged)
        add_problem(reception, MSG_REPORT_DAMAGED, origin, NULL);
}

static void read_input(Reception *reception, const char *path) {
    const char *name = path ? path : "stdin";
    reception->scratch = arena_create();
    Streams input = streams_read(reception->scratch, path);
    size_t known = reception->result.machines.count + reception->result.problems.count;
    if (input.problem)
        add_problem(reception, MSG_CANNOT_READ, name, input.problem);
    for (size_t i = 0; !input.problem && i < input.streams.count; i++) {
        const Stream *stream = input.streams.items[i];
        const char *label = stream->label;
        if (label && !label[strspn(label, "0123456789")])
            label = str_format(reception->scratch, "task-%s", label);
        read_stream(reception, stream, label ? label : name);
    }
    if (known == reception->result.machines.count + reception->result.problems.count)
        add_problem(reception, MSG_NO_REPORT, name, NULL);
    arena_destroy(reception->scratch);
}

ReportSet report_set_read(Arena *arena, Strings paths) {
    Reception reception = {arena};
    Source own = {arena, .cwd = system_cwd(arena)};
    EACH (path, paths) {
        Strings names = str_equal(*path, "-") ? (Strings){0} : source_list(&own, *path);
        if (!names.count)
            read_input(&reception, str_equal(*path, "-") ? NULL : *path);
        EACH (name, names) {
            const char *file = path_join(arena, *path, *name);
            if (**name != '.' && source_is_file(&own, file))
                read_input(&reception, file);
        }
    }
    return reception.result;
}
