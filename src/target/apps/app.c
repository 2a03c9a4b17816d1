#include "base/path.h"
#include "base/variables.h"
#include "catalog/dll_names.h"
#include "loader/load.h"
#include "loader/windows.h"
#include "machine/places.h"
#include "target/apps/layout.h"

static const struct {
    const char *kind;
    Message described;
    AppLayout *find;
} LAYOUTS[] = {
    {"pyinstaller", MSG_APP_PYINSTALLER, find_pyinstaller_app},
    {"dotnet", MSG_APP_DOTNET, find_dotnet_app},
    {"node", MSG_APP_NODE, find_node_app},
    {"ggml", MSG_APP_GGML, find_ggml_app},
    {"java", MSG_APP_JAVA, find_java_app},
};

AppPlatform app_platform_of(const Binary *binary) {
    return (AppPlatform){binary->pe != NULL, binary->machine};
}

bool app_is_library(const char *name, bool windows) {
    return windows ? is_dll_name(name) : str_ends(name, ".so") || str_contains(name, ".so.");
}

const char *app_program(const AppSearch *search, const App *app, const char *path) {
    const Binary *binary = store_sound(search->store, path);
    return binary && binary_is_program(binary) && binary->machine == app->platform.machine &&
                   (binary->pe != NULL) == app->platform.windows
               ? path
               : NULL;
}

const char *app_program_on_path(const AppSearch *search, const App *app, const char *name) {
    bool windows = app->platform.windows;
    Strings folders = places_listed(search->source, search->variables, "PATH", windows);
    if (!folders.count)
        folders = str_words(search->arena, "/usr/local/bin /usr/bin", " ");
    EACH (folder, folders) {
        const char *path = path_join(search->arena, *folder,
                                     str_format(search->arena, windows ? "%s.exe" : "%s", name));
        if (source_is_file(search->source, path))
            return app_program(search, app, path);
    }
    return NULL;
}

static AppPlatform inspected_platform(const Source *source, Strings variables) {
    bool arm = !source->processor.x86_level;
    if (!source->root)
        return (AppPlatform){source_has_drives(source), arm ? ELF_AARCH64 : ELF_X86_64};
    if (source_exists(source, "/lib64/ld-linux-x86-64.so.2"))
        return (AppPlatform){false, ELF_X86_64};
    if (source_exists(source, "/lib/ld-linux-aarch64.so.1"))
        return (AppPlatform){false, ELF_AARCH64};
    return (AppPlatform){windows_system_folder(source, variables) != NULL, ELF_X86_64};
}

const App *app_find(BinaryStore *store, Strings variables, const char *path) {
    const Source *source = store->source;
    Arena *arena = source->arena;
    AppPlatform own = inspected_platform(source, variables);
    AppSearch search = {
        arena, source, store, variables, path, NULL, {own, {!own.windows, own.machine}}};
    if (!source_is_folder(source, path)) {
        // A launcher goes by where it really lies.
        search.file = source_is_file(source, path) ? source_real_path(source, path) : NULL;
        if (!search.file)
            return NULL;
        search.folder = path_parent(arena, search.file);
    }
    const App *without_gpu = NULL;
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        App *app = NEW(arena, App);
        *app = (App){LAYOUTS[i].kind, LAYOUTS[i].described};
        if (!LAYOUTS[i].find(&search, app))
            continue;
        if (app->entries.count || app->error)
            return app;
        without_gpu = without_gpu ? without_gpu : app;
    }
    return without_gpu;
}

const char *app_refusal(Arena *arena, const App *app, const char *path) {
    return app->error || app->entries.count
               ? app->error
               : SAY(arena, MSG_APP_NO_GPU_LIBRARY, path, text_of(app->described));
}

const char *app_variable(Arena *arena, const App *app, Strings variables) {
    if (!app->first_folder || app->platform.windows)
        return NULL;
    const char *rest = variable_nonempty(variables, "LD_LIBRARY_PATH");
    return str_format(arena, "LD_LIBRARY_PATH=%s%s%s", app->first_folder, rest ? ":" : "",
                      rest ? rest : "");
}

// The app gets nowhere without it, so it counts as part of the start.
static void open_runtime(Process *process, const char *path) {
    const Load *load =
        process_open(process, NULL, path, OPEN_GLOBAL | OPEN_KEEP | OPEN_ALTERED_PATH);
    EACH (request, load->requests)
        PUSH(process->arena, process->startup->requests, *request);
    EACH (problem, load->problems)
        PUSH(process->arena, process->startup->problems, *problem);
    load_conclude(process->startup);
}

Process *app_start(const App *app, LoaderSetup setup) {
    const Source *source = setup.store->source;
    const char *setting = app_variable(source->arena, app, setup.variables);
    if (setting) {
        setup.variables.capacity = setup.variables.count; // the list is the session's
        PUSH(source->arena, setup.variables, setting);
    }
    AppPlatform platform = app->platform;
    Process *process = app->launcher ? process_start(setup, app->launcher)
                       : platform.windows
                           ? process_start_blank_windows(setup, platform.machine, source->cwd)
                           : process_start_blank(setup, platform.machine);
    if (platform.windows && app->first_folder)
        process_set_dll_folder(process, app->first_folder);
    if (app->runtime)
        open_runtime(process, app->runtime);
    return process;
}
