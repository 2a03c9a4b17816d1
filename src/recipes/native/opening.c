#include "recipes/native/opening.h"

#include "base/path.h"

enum { DEEPEST_SUPPLY = 16 };

// The one beside the file that needs it, or else the first.
static const char *own_library(const Replay *replay, const Problem *problem) {
    const char *found = NULL;
    EACH (path, replay->survey->app->own_libraries) {
        const Binary *binary = store_sound(replay->survey->store, *path);
        bool answers = binary && (library_names_equal(path_name(*path), problem->request->name) ||
                                  str_equal(binary->soname, problem->request->name));
        if (answers &&
            (!found || path_equal(path_parent(replay->arena, *path), problem->needer->origin)))
            found = *path;
    }
    return found;
}

// Code that opens its libraries by path could work for nobody unless it opened them in order.
// `tried` is NULL for a library that is opened alone.
// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_SUPPLY deep
static Object *open_library(Replay *replay, const char *path, Map *tried, int depth) {
    Load *load = tried ? process_open(replay->process, NULL, path, OPEN_ALTERED_PATH) : NULL;
    for (size_t i = 0; load && depth < DEEPEST_SUPPLY && i < load->problems.count; i++) {
        const Problem *problem = &load->problems.items[i];
        const char *own = problem->kind == PROBLEM_NOT_FOUND ? own_library(replay, problem) : NULL;
        if (own && map_add(replay->arena, tried, own))
            open_library(replay, own, tried, depth + 1);
    }
    if (!load || !load->succeeds)
        load = process_open(replay->process, NULL, path, OPEN_KEEP | OPEN_ALTERED_PATH);
    load_forgive_host_symbols(replay->arena, load);
    replay_record(replay, load, IMPORT_FAILS);
    return load_result(load);
}

Object *native_open_library(Replay *replay, const char *path) {
    const App *app = replay->survey->app;
    for (size_t i = 0; app && i < app->gone.count; i++)
        replay_require(replay, NULL, app->gone.items[i], 0, IMPORT_FAILS);
    Map tried = {0};
    bool by_own_code = app && strings_contain(app->own_libraries, path);
    return open_library(replay, path, by_own_code ? &tried : NULL, 0);
}
