// llama.cpp and whisper.cpp: dozens of programs that all reach the GPU through the same ggml, so
// one stands for them. The native recipe opens the back ends.
#include "base/path.h"
#include "machine/places.h"
#include "target/apps/layout.h"

static const char LIBRARIES[] =
    "libggml.so* lib*/libggml.so* bin/libggml.so* build/bin/libggml.so* "
    "build/ggml/src/libggml.so* ../lib/libggml.so* ggml.dll bin/ggml.dll "
    "Release/ggml.dll Library/bin/ggml.dll build/bin/Release/ggml.dll";
static const char PROGRAM_FOLDERS[] = ". bin build/bin Release Library/bin build/bin/Release";
// The most usual first.
static const char PROGRAMS[] =
    "llama-server* llama-cli* whisper-cli* whisper-server* llama-* whisper-*";

bool find_ggml_app(const AppSearch *search, App *app) {
    const Source *source = search->source;
    if (search->file || !places_below(source, search->folder, LIBRARIES).count)
        return false;
    Strings folders = places_below(source, search->folder, PROGRAM_FOLDERS);
    EACH (folder, folders) {
        Strings paths = places_below(source, *folder, PROGRAMS);
        EACH (path, paths) {
            const Binary *binary = store_sound(search->store, *path);
            if (!binary || !binary_is_program(binary) || !binary_machine_name(binary->machine))
                continue;
            app->platform = app_platform_of(binary);
            app->launcher = source_tidy_path(source, *path);
            app->entries = strings_of(search->arena, app->launcher);
            app->folders = places_below(source, search->folder, "lib lib64");
            return true;
        }
    }
    return false;
}
