#include "observe/verify/prefix.h"

#include "base/path.h"
#include "base/variables.h"
#include "machine/shims.h"
#include "observe/verify/scratch.h"

enum { PROGRAM_SECONDS = 60 };

// As `ongpu install` lays it out, and as the archives unpack by hand.
static const char LIBRARY_FOLDERS[] = "lib lib64 targets/*/lib lib/*-linux-gnu */lib */lib64";
// From a library's folder.
static const char HEADER_FOLDERS[] = "../include ../../include ../../../include";
static const char COMPILERS[] = "cc gcc clang";

static const struct {
    const char *stem, *header, *macro;
} PRODUCTS[] = {{"libcudnn", "cudnn.h", "-DWITH_CUDNN"},
                {"libnvinfer", "NvInferVersion.h", "-DWITH_TENSORRT"}};

static bool holds_library(const Source *source, const char *folder) {
    Strings names = source_list_unsorted(source, folder, "lib");
    EACH (name, names) {
        if (family_of(*name))
            return true;
    }
    return false;
}

const char *prefix_open(Arena *arena, const char *path, CheckRequest *request, Prefix *prefix) {
    const Session *session = session_open(arena, request->session);
    const Source *source = &session->source;
    if (!*path || !source_is_folder(source, path))
        return SAY(arena, MSG_VERIFY_PREFIX_NO_FOLDER, path);
    *prefix =
        (Prefix){source_real_path(source, path), .outer_variables = request->session.overrides};
    if (strpbrk(prefix->path, ":;$"))
        return SAY(arena, MSG_VERIFY_PREFIX_UNSEARCHABLE, prefix->path);
    Strings patterns = str_words(arena, LIBRARY_FOLDERS, " ");
    Map seen = {0};
    EACH (pattern, patterns) {
        Strings folders = source_glob(source, prefix->path, *pattern);
        EACH (folder, folders) {
            if (holds_library(source, *folder) &&
                map_add(arena, &seen, source_real_path(source, *folder)))
                PUSH(arena, prefix->library_folders, *folder);
        }
    }
    if (!prefix->library_folders.count)
        return SAY(arena, MSG_VERIFY_PREFIX_EMPTY, prefix->path);
    const char *earlier = variable_nonempty(session->variables, "LD_LIBRARY_PATH");
    PUSH(arena, request->session.overrides,
         str_format(arena, "LD_LIBRARY_PATH=%s%s%s",
                    strings_join(arena, prefix->library_folders, ":"), earlier ? ":" : "",
                    earlier ? earlier : ""));
    return NULL;
}

static const char *headers_beside(const Source *source, const Library *library,
                                  const char *header) {
    Strings places = str_words(source->arena, HEADER_FOLDERS, " ");
    EACH (place, places) {
        const char *folder = path_join(source->arena, library->folder, *place);
        if (source_is_file(source, path_join(source->arena, folder, header)))
            return source_real_path(source, folder);
    }
    return NULL;
}

static const char *find_compiler(const Session *session) {
    const char *path = variable(session->variables, "PATH");
    const char *chosen = variable_nonempty(session->variables, "CC");
    if (chosen)
        return chosen;
    Strings names = str_words(session->arena, COMPILERS, " ");
    EACH (name, names) {
        if (command_on_path(&session->source, path, *name, NULL))
            return *name;
    }
    return NULL;
}

typedef struct {
    Strings macros, headers, folders, libraries;
    int cuda_major; // that the products are built for, or 0
} Compilation;

static void link_to(const Source *source, Compilation *compilation, const Library *library,
                    const char *headers) {
    Arena *arena = source->arena;
    const char *name = path_name(library->path), *stem = so_stem(arena, name);
    bool has_link = source_same_file(source, library->path,
                                     str_format(arena, "%s/%s.so", library->folder, stem));
    strings_add(arena, &compilation->headers, headers);
    strings_add(arena, &compilation->folders, library->folder);
    PUSH(arena, compilation->libraries,
         has_link ? str_format(arena, "-l%s", stem + strlen("lib"))
                  : str_format(arena, "-l:%s", name));
}

// Returns the header that a product lacks, or NULL.
static const char *link_products(const Setting *setting, const Stacks *stacks, Prefix *prefix,
                                 Compilation *compilation) {
    const Source *source = &setting->session->source;
    for (size_t i = 0; i < COUNT_OF(PRODUCTS); i++) {
        EACH (stack, stacks->stacks) {
            const UsedLibrary *used = stack_library(source->arena, stack, PRODUCTS[i].stem);
            if (!used || !used->library || !path_within(used->library->path, prefix->path))
                continue;
            const char *headers = headers_beside(source, used->library, PRODUCTS[i].header);
            if (!headers)
                return PRODUCTS[i].header;
            link_to(source, compilation, used->library, headers);
            PUSH(source->arena, compilation->macros, PRODUCTS[i].macro);
            PUSH(source->arena, prefix->linked, *used);
            compilation->cuda_major =
                compilation->cuda_major ? compilation->cuda_major : used->library->cuda_major;
            break;
        }
    }
    return NULL;
}

static const char *link_runtime(const Source *source, Libraries inventory, Prefix *prefix,
                                Compilation *compilation) {
    static const char HEADER[] = "cuda_runtime_api.h";
    EACH (entry, inventory) {
        const Library *library = *entry;
        bool fits = str_equal(so_stem(source->arena, path_name(library->path)), "libcudart") &&
                    (!compilation->cuda_major || compilation->cuda_major == library->cuda_major);
        const char *headers = fits ? headers_beside(source, library, HEADER) : NULL;
        if (headers) {
            link_to(source, compilation, library, headers);
            PUSH(source->arena, prefix->linked, (UsedLibrary){path_name(library->path), library});
            return NULL;
        }
    }
    return HEADER;
}

static Strings flags_of(Arena *arena, const Compilation *compilation) {
    Strings flags = {0};
    EACH (folder, compilation->headers)
        PUSH(arena, flags, str_format(arena, "-I%s", *folder));
    EACH (folder, compilation->folders)
        PUSH(arena, flags, str_format(arena, "-L%s", *folder));
    // The older kind of path also serves the libraries' own needs, so no variable has to be set.
    PUSH(arena, flags,
         str_format(arena, "-Wl,--disable-new-dtags,-rpath,%s",
                    strings_join(arena, compilation->folders, ":")));
    EACH (library, compilation->libraries)
        PUSH(arena, flags, *library);
    return flags;
}

// The flags have to work in the user's shell as it is.
static void set_command(const Setting *setting, const Prefix *prefix, Probe *probe, Strings words) {
    probe_set_command(setting, probe, words, PROGRAM_SECONDS);
    probe->process.variables.count = prefix->outer_variables.count;
}

Probe *prefix_plan_build(const Setting *setting, const Stacks *stacks, Prefix *prefix,
                         Probes *probes) {
    Arena *arena = setting->arena;
    Probe *probe = probe_add(setting, probes, KIND_PROGRAM, "build", text_of(MSG_VERIFY_BUILD));
    Compilation compilation = {0};
    const char *absent = link_products(setting, stacks, prefix, &compilation);
    absent = absent
                 ? absent
                 : link_runtime(&setting->session->source, stacks->inventory, prefix, &compilation);
    prefix->compiler = find_compiler(setting->session);
    if (absent || !prefix->compiler) {
        probe->detail = SAY(arena, MSG_VERIFY_NOT_FOUND, absent ? absent : "cc");
        return probe;
    }
    EACH (folder, prefix->library_folders)
        strings_add(arena, &compilation.folders, *folder);
    prefix->flags = flags_of(arena, &compilation);
    Strings words = str_words(arena, prefix->compiler, " ");
    PUSH(arena, words, scratch_path(setting, "program.c"));
    PUSH(arena, words, "-o");
    PUSH(arena, words, scratch_path(setting, "program"));
    EACH (macro, compilation.macros)
        PUSH(arena, words, *macro);
    EACH (flag, prefix->flags)
        PUSH(arena, words, *flag);
    set_command(setting, prefix, probe, words);
    return probe;
}

void prefix_plan_run(const Setting *setting, const Prefix *prefix, int gpu, Probes *probes) {
    Arena *arena = setting->arena;
    Probe *probe = probe_add(setting, probes, KIND_PROGRAM, "program", text_of(MSG_VERIFY_PROGRAM));
    Strings words = strings_of(arena, scratch_path(setting, "program"));
    PUSH(arena, words, str_number(arena, gpu));
    probe->gpu = gpu;
    probe->tasks = strings_of(arena, "program");
    probe->libraries = prefix->linked;
    set_command(setting, prefix, probe, words);
    probe_log_loader(setting, probe);
}
