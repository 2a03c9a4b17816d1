// Keeps from one input to the next what no input changes: the compiled log patterns, and the paths
// of the scenes. Working those out again would take most of the time.
#include "harness.h"

#include "explain/anchors.h"
#include "explain/pattern.h"

WRAPPED(pattern_compile);
WRAPPED(anchors_build);
WRAPPED(source_info);
WRAPPED(source_real_path);

enum { MOST_PATHS = 20000 };

typedef struct {
    FileInfo info;
    const char *real;
} Known;

static Arena *lasting(void) {
    static Arena *arena;
    return arena = arena ? arena : arena_create();
}

Pattern wrap_pattern_compile(Arena *arena, const char *text) {
    static Map patterns;
    (void)arena;
    Pattern *pattern = map_get(&patterns, text);
    if (!pattern) {
        pattern = NEW(lasting(), Pattern);
        *pattern = real_pattern_compile(lasting(), text);
        map_put(lasting(), &patterns, text, pattern);
    }
    return *pattern;
}

static void ignore(void *context, size_t index, size_t at) {
    (void)context, (void)index, (void)at;
}

Anchors *wrap_anchors_build(Arena *arena, Strings texts) {
    static const char NOTHING[64];
    static Anchors *anchors;
    (void)arena;
    anchors = anchors ? anchors : real_anchors_build(lasting(), texts);
    anchors_search(anchors, NOTHING, 0, sizeof NOTHING, ignore, NULL); // back to the first state
    return anchors;
}

// NULL outside a scene.
static const Known *known(const Source *source, const char *path) {
    static Map paths;
    if (!source->root || source->overlay)
        return NULL;
    Buffer key = {0};
    buffer_add(source->arena, &key, source->root);
    buffer_add(source->arena, &key, source_absolute(source, path));
    Known *answer = map_get(&paths, key.items);
    if (!answer && paths.count < MOST_PATHS) {
        answer = NEW(lasting(), Known);
        *answer = (Known){real_source_info(source, path),
                          str_copy(lasting(), real_source_real_path(source, path))};
        map_put(lasting(), &paths, str_copy(lasting(), key.items), answer);
    }
    return answer;
}

FileInfo wrap_source_info(const Source *source, const char *path) {
    const Known *answer = known(source, path);
    return answer ? answer->info : real_source_info(source, path);
}

const char *wrap_source_real_path(const Source *source, const char *path) {
    const Known *answer = known(source, path);
    return answer ? answer->real : real_source_real_path(source, path);
}
