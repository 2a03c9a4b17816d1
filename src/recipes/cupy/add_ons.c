// cuDNN, cuTENSOR and NCCL, which CuPy's wheels look for as their _wheel.json says.
#include "base/path.h"
#include "base/variables.h"
#include "finding/commands.h"
#include "recipes/cupy/recipe.h"
#include "replay/nvidia.h"
#include "replay/pathfinder.h"

#include "catalog/family_packages.h"
#include "inventory/inventory.h"
#include "machine/places.h"

#include <jansson.h>

// One library's entry in _wheel.json.
typedef struct {
    const char *version, *least_wheel;
    Strings files;
} Pin;

static const char *text_in(Arena *arena, const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? str_copy(arena, text) : NULL;
}

static json_t *parse_wheel(const Cupy *cupy) {
    return cupy->wheel ? json_loads(cupy->wheel, 0, NULL) : NULL;
}

const char *cupy_wheel_setting(Arena *arena, const Cupy *cupy, const char *key) {
    json_t *wheel = parse_wheel(cupy);
    const char *text = text_in(arena, wheel, key);
    json_decref(wheel);
    return text;
}

static Pin read_pin(Arena *arena, const Cupy *cupy, const char *name) {
    json_t *wheel = parse_wheel(cupy);
    const json_t *entry = json_object_get(wheel, name);
    const json_t *files = json_object_get(entry, "filenames");
    Pin pin = {text_in(arena, entry, "version"), text_in(arena, entry, "min_pypi_version")};
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        if (file)
            PUSH(arena, pin.files, str_copy(arena, file));
    }
    json_decref(wheel);
    return pin;
}

static const Family *family_named(Arena *arena, const char *name) {
    return family_of(str_format(arena, "lib%s.so", name));
}

static const char *pinned_folder(const Replay *replay, const Cupy *cupy, const char *name,
                                 Pin pin) {
    const char *root = survey_cupy_root(replay->survey);
    const char *cuda = cupy_wheel_setting(replay->arena, cupy, "cuda");
    return root && cuda && pin.version
               ? str_format(replay->arena, "%s/%s/%s/%s", root, cuda, name, pin.version)
               : NULL;
}

static const Package *wheel_of(const Replay *replay, const Family *family) {
    return package_named(replay->survey->python->packages,
                         family_pip_package(replay->arena, family, replay->trace->cuda.part[0]));
}

// The library in its own wheel, where this CuPy looks there and accepts the version.
static const char *file_in_wheel(const Replay *replay, const Cupy *cupy, const char *name,
                                 Pin pin) {
    Arena *arena = replay->arena;
    const Family *family = family_named(arena, name);
    const Package *wheel = wheel_of(replay, family);
    if (!wheel || !str_contains(cupy->environment, str_format(arena, "_get_%s_from_wheel", name)))
        return NULL;
    Version least = version_parse(pin.least_wheel ? pin.least_wheel : pin.version);
    Version installed = version_parse(wheel->version);
    if (installed.part[0] != least.part[0] || version_compare(installed, least) < 0)
        return NULL;
    const char *file =
        survey_library_name(replay->survey, str_format(arena, "lib%s.so.%d", name, least.part[0]));
    return str_format(arena, "%s/%s/%s", wheel->folder, soname_wheel_folder(arena, file, 0), file);
}

void cupy_preload(Replay *replay, const Cupy *cupy, const char *name) {
    Arena *arena = replay->arena;
    Pin pin = read_pin(arena, cupy, name);
    if (cupy->from_conda || !pin.version ||
        (cupy->uses_pathfinder && !str_equal(name, "cudnn") &&
         pathfinder_load(replay, str_format(arena, "lib%s", name), HARMLESS)))
        return;
    const char *folder = pinned_folder(replay, cupy, name, pin);
    Strings subfolders = str_words(arena, folder ? "lib lib64 bin" : NULL, " ");
    EACH (file, pin.files) {
        Strings candidates = {0};
        strings_add(arena, &candidates, file_in_wheel(replay, cupy, name, pin));
        EACH (subfolder, subfolders)
            PUSH(arena, candidates, str_format(arena, "%s/%s/%s", folder, *subfolder, *file));
        PUSH(arena, candidates, *file);
        EACH (candidate, candidates) {
            if (replay_try(replay, replay_ctypes(replay), *candidate, 0))
                break;
        }
    }
}

// In the folder that `fix --prefix` names, or installed from an archive into the environment.
static bool is_offered(const Replay *replay, const char *name) {
    Arena *arena = replay->arena;
    const Survey *survey = replay->survey;
    const char *files = str_format(arena, "bin/%s*.dll lib*/lib%s.so.*", name, name);
    return places_below(survey->source, survey_folder(survey, OFFERED_PREFIX), files).count ||
           source_glob(survey->source, python_side_folder(arena, survey->python),
                       str_format(arena, "%s-*", name))
               .count;
}

// PyTorch and JAX bring the cuDNN and NCCL wheels, so those show no intent. cuTENSOR's does.
static bool was_meant(const Replay *replay, const char *name) {
    Arena *arena = replay->arena;
    const char *root = survey_cupy_root(replay->survey);
    return is_offered(replay, name) ||
           (root &&
            source_glob(replay->survey->source, root, str_format(arena, "*/%s", name)).count) ||
           str_contains(variable(replay->survey->variables, "CUPY_ACCELERATORS"), name) ||
           (str_equal(name, "cutensor") && wheel_of(replay, family_named(arena, name)));
}

// CuPy passes over a usable copy in its own folder whose release is not the very one it names.
static bool report_passed_over(Replay *replay, const Cupy *cupy, const char *name,
                               const char *soname) {
    Arena *arena = replay->arena;
    Pin pin = read_pin(arena, cupy, name);
    const char *expected = pinned_folder(replay, cupy, name, pin);
    // On Windows the inventory holds such copies, and the general rule speaks of them.
    if (!expected || !pin.files.count || replay->survey->windows)
        return false;
    Strings copies = source_glob(replay->survey->source, path_parent(arena, expected),
                                 str_format(arena, "*/lib*/%s", soname));
    if (!copies.count)
        return false;
    const Library *copy = library_describe(replay->survey, copies.items[copies.count - 1]);
    if (copy->binary->defect || library_poses_as(copy, soname))
        return false;
    Finding *finding =
        finding_add(arena, &replay->trace->findings, CODE_LIBRARY_NOT_ON_PATH, HARMLESS,
                    SAY(arena, MSG_CUPY_PASSES_OVER, cupy->title, copy->family->title));
    finding_subject(arena, finding, soname);
    finding_evidence(arena, finding,
                     SAY(arena, MSG_IS_IN, library_title(arena, copy), copy->folder));
    finding_evidence(arena, finding, SAY(arena, MSG_CUPY_LOOKS_FOR, pin.files.items[0], expected));
    finding_fix(arena, finding, text_of(MSG_FIX_EXTEND_PATH),
                command_prepend_library_path(arena, strings_of(arena, copy->folder)));
    return true;
}

Object *cupy_import_add_on(Replay *replay, const Cupy *cupy, const char *name, bool wanted) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    const char *module = cupy_backend(replay, cupy, name);
    if (!module)
        return NULL;
    ReplayMark mark = replay_mark(replay);
    cupy_preload(replay, cupy, name);
    Object *object = replay_require(replay, replay_ctypes(replay), module, 0, HARMLESS);
    Object *library = nvidia_linked(replay, object, str_format(arena, "lib%s", name));
    const Family *family = family_named(arena, name);
    Version built_for = version_parse(read_pin(arena, cupy, name).version);
    PUSH(arena, trace->requirements, (Requirement){family->id, built_for, .effect = HARMLESS});
    if (trace->faults.count == mark.faults)
        return library;
    const Fault *first = &trace->faults.items[mark.faults];
    bool absent = first->problem.kind == PROBLEM_NOT_FOUND && family_of(first->name) == family;
    if (!(wanted || was_meant(replay, name)) ||
        (absent && report_passed_over(replay, cupy, name, first->name)))
        replay_forget_faulty(replay, mark);
    else if (!wanted) // whoever wants it does import it
        replay_forgive(replay, mark);
    return NULL;
}
