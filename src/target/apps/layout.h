// What the layouts of apps share. A new layout is a file here and a row in app.c.
#ifndef ONGPU_TARGET_APPS_LAYOUT_H
#define ONGPU_TARGET_APPS_LAYOUT_H

#include "target/apps/app.h"

enum { APP_PLATFORM_COUNT = 2 };

typedef struct {
    Arena *arena;
    const Source *source;
    BinaryStore *store;
    Strings variables;
    const char *folder; // the target, or the folder that it lies in
    const char *file;   // NULL where the target is a folder
    // For an app that carries libraries for several: the inspected machine's, then the other
    // system.
    AppPlatform platforms[APP_PLATFORM_COUNT];
} AppSearch;

// Returns whether the target has this layout, and then describes it.
typedef bool AppLayout(const AppSearch *search, App *app);

AppLayout find_pyinstaller_app, find_dotnet_app, find_node_app, find_ggml_app, find_java_app;

AppPlatform app_platform_of(const Binary *binary);
// By its name alone.
bool app_is_library(const char *name, bool windows);
// `path`, if that is a sound program for the app's platform; else NULL.
const char *app_program(const AppSearch *search, const App *app, const char *path);
// The same for the first `name` on PATH.
const char *app_program_on_path(const AppSearch *search, const App *app, const char *name);

#endif
