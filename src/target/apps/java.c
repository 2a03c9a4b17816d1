// Java cannot load a library from inside a jar, so the jar's own code copies it to a temporary
// folder and opens it by its path. Here it is read into memory, as JAR!/NAME.
#include "base/path.h"
#include "machine/places.h"
#include "source/zip.h"
#include "target/apps/layout.h"
#include "target/native_folder.h"

static const char JARS[] = "*.jar lib/*.jar libs/*.jar lib/app/*.jar app/*.jar target/*.jar "
                           "build/libs/*.jar";
// How these are opened is known: ONNX Runtime's own files, and nothing else.
static const char ONNXRUNTIME_FOLDER[] = "!/ai/onnxruntime/native/";
// Words in a member's path that tell of a platform which ongpu does not read.
static const char FOREIGN_WORDS[] =
    "android musl alpine freebsd openbsd sunos solaris aix ppc64 "
    "ppc64le s390x riscv64 loongarch64 i386 i686 arm armv6 armv7 armhf";

static const uint64_t MOST_UNPACKED_BYTES = 2000000000;

typedef struct {
    const char *top; // JAR!
    const ZipEntry *entry;
} Packed;

typedef struct {
    const AppSearch *search;
    App *app;
    LIST(Packed) libraries;
    uint64_t unpacked;
} Jars;

static bool is_jar(const char *name) {
    return str_ends(name, ".jar") || str_ends(name, ".war");
}

static bool is_wanted(const char *name) {
    return is_jar(name) || app_is_library(path_name(name), true) ||
           app_is_library(path_name(name), false);
}

// Its path, once it is in memory; else NULL.
static const char *unpack(Jars *jars, Packed packed) {
    const Source *source = jars->search->source;
    Arena *arena = source->arena;
    const ZipEntry *entry = packed.entry;
    const char *path =
        inner_file_add(source, packed.top, entry->name, entry->size, zip_unpack, entry);
    if (!path || jars->app->error)
        return NULL;
    if (entry->size > MOST_UNPACKED_BYTES - jars->unpacked)
        jars->app->error =
            SAY(arena, MSG_APP_JAR_TOO_LARGE, path, text_size(arena, MOST_UNPACKED_BYTES));
    else if (!inner_file_content(source, inner_file_at(source, path)).bytes)
        jars->app->error = SAY(arena, MSG_CANNOT_READ, path, text_of(MSG_ZIP_MEMBER_DAMAGED));
    jars->unpacked += entry->size;
    return jars->app->error ? NULL : path;
}

// NOLINTNEXTLINE(misc-no-recursion): a jar inside a jar, and no deeper
static void list_jar(Jars *jars, const char *path, bool nested) {
    Arena *arena = jars->search->arena;
    MappedFile file = source_map(jars->search->source, path);
    ZipEntries entries = {0};
    const char *problem = file.info.kind == FILE_REGULAR
                              ? zip_list(arena, file.data, is_wanted, &entries)
                              : file_problem(file.info.kind);
    if (problem) {
        jars->app->error = SAY(arena, MSG_CANNOT_READ, path, problem);
        return;
    }
    const char *top = str_format(arena, "%s!", path);
    EACH (entry, entries) {
        Packed packed = {top, *entry};
        const char *inner = is_jar((*entry)->name) && !nested ? unpack(jars, packed) : NULL;
        if (inner)
            list_jar(jars, inner, true);
        else if (!is_jar((*entry)->name))
            PUSH(arena, jars->libraries, packed);
    }
}

// By the name, so that the libraries of other platforms need not be unpacked.
static bool may_fit(Arena *arena, const char *name, AppPlatform platform) {
    Strings words = str_words(arena, str_lower(arena, name), "/-_.");
    Strings foreign = str_words(arena, FOREIGN_WORDS, " ");
    EACH (word, foreign) {
        if (strings_contain(words, *word))
            return false;
    }
    bool for_arm = strings_contain(words, "aarch64") || strings_contain(words, "arm64");
    bool for_x86 = strings_contain(words, "x64") || strings_contain(words, "x86") ||
                   strings_contain(words, "amd64");
    return app_is_library(path_name(name), platform.windows) &&
           !(platform.machine == ELF_AARCH64 ? for_x86 : for_arm);
}

static void describe(Jars *jars, App *app) {
    const AppSearch *search = jars->search;
    Arena *arena = search->arena;
    Strings paths = {0};
    app->folders = app->own_libraries = (Strings){0};
    EACH (packed, jars->libraries) {
        const char *path =
            may_fit(arena, packed->entry->name, app->platform) ? unpack(jars, *packed) : NULL;
        const Binary *binary = path ? store_open(search->store, path) : NULL;
        if (!binary || (binary->machine && binary->machine != app->platform.machine))
            continue;
        PUSH(arena, paths, path);
        if (str_contains(path, ONNXRUNTIME_FOLDER))
            continue;
        PUSH(arena, app->own_libraries, path);
        strings_add(arena, &app->folders, path_parent(arena, path));
    }
    app->entries = app->error ? (Strings){0} : native_gpu_files(search->store, paths);
}

static const char *find_java(const AppSearch *search, const App *app) {
    bool windows = app->platform.windows;
    const char *name = windows ? "bin/java.exe" : "bin/java";
    Strings homes = places_below(search->source, search->folder, "runtime lib/runtime jre");
    strings_add(search->arena, &homes,
                places_folder(search->source, search->variables, "JAVA_HOME", windows));
    EACH (home, homes) {
        const char *java = app_program(search, app, path_join(search->arena, *home, name));
        if (java)
            return java;
    }
    return app_program_on_path(search, app, "java");
}

bool find_java_app(const AppSearch *search, App *app) {
    Strings paths = !search->file          ? places_below(search->source, search->folder, JARS)
                    : is_jar(search->file) ? strings_of(search->arena, search->file)
                                           : (Strings){0};
    Jars jars = {search, app};
    for (size_t i = 0; !app->error && i < paths.count; i++)
        list_jar(&jars, paths.items[i], false);
    for (size_t i = 0; !app->error && !app->entries.count && i < APP_PLATFORM_COUNT; i++) {
        app->platform = search->platforms[i];
        describe(&jars, app);
    }
    if (app->entries.count)
        app->launcher = find_java(search, app);
    return paths.count;
}
