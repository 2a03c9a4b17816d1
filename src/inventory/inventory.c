#include "inventory/inventory.h"

#include "base/path.h"
#include "base/variables.h"
#include "binary/pe.h"
#include "catalog/family_packages.h"
#include "inventory/windows_inventory.h"
#include "machine/host.h"
#include "machine/places.h"
#include "python/python.h"

const char OFFERED_PREFIX[] = "ONGPU_PREFIX";
const char TOOLKIT_VARIABLES[] = "CUDA_HOME CUDA_PATH CUDA_ROOT CUDNN_HOME CUDNN_PATH "
                                 "TENSORRT_HOME TENSORRT_ROOT TRT_HOME";
static const char SYSTEM_TOOLKITS[] =
    "usr/local/cuda-* usr/local/cuda opt/cuda* usr/lib/cuda usr/local/cudnn* opt/cudnn* "
    "usr/local/TensorRT* usr/local/tensorrt* opt/TensorRT* opt/tensorrt* usr/src/tensorrt "
    "opt/nvidia/hpc_sdk/*/*/cuda/* opt/nvidia/hpc_sdk/*/*/math_libs/* usr/local";

typedef struct {
    Survey *survey;
    uint16_t machine;
    bool brief, windows;
    const char *wheel_folders, *toolkit_folders;
    Map seen;
    Libraries libraries;
} Scan;

// A zlib under one of its other names may stand in for zlibwapi.dll.
static const Family *family_in_scan(const char *name) {
    bool zlib = library_names_equal(name, "zlib.dll") || library_names_equal(name, "zlib1.dll");
    return zlib ? family_get(FAMILY_ZLIB) : family_of(name);
}

static void scan_folder(Scan *scan, const char *folder) {
    const Source *source = scan->survey->source;
    Arena *arena = source->arena;
    const char *real = source_real_path(source, folder);
    if (!real || !map_add(arena, &scan->seen, real))
        return;
    Strings all = source_list_unsorted(source, folder, scan->windows ? "" : "lib"), names = {0};
    EACH (name, all) {
        const Family *family = family_in_scan(*name);
        if (family && is_dll_name(*name) == scan->windows &&
            (!scan->brief || family->id == FAMILY_DRIVER || family->product == PRODUCT_TENSORRT))
            PUSH(arena, names, *name);
    }
    strings_sort(names);
    EACH (name, names) {
        const Library *library = library_describe(scan->survey, path_join(arena, folder, *name));
        const Binary *binary = library->binary;
        if (binary->defect || binary->machine != scan->machine ||
            (binary->pe != NULL) != scan->windows || (binary->pe && binary->pe->from_wine))
            continue;
        if (!library->family) {
            Library *zlib = arena_copy(arena, library, sizeof *library);
            zlib->family = family_in_scan(*name);
            library = zlib;
        }
        PUSH(arena, scan->libraries, library);
    }
}

static void scan_folders(Scan *scan, Strings folders) {
    EACH (folder, folders)
        scan_folder(scan, *folder);
}

static void scan_below(Scan *scan, const char *top, const char *patterns) {
    scan_folders(scan, places_below(scan->survey->source, top, patterns));
}

static void scan_target(Scan *scan, const Process *process) {
    const Python *python = scan->survey->python;
    if (scan->survey->app)
        scan_folders(scan, scan->survey->app->folders);
    if (!python) {
        scan_folder(scan, process->program->origin);
        return;
    }
    EACH (folder, python->search_path)
        scan_below(scan, *folder, scan->wheel_folders);
    Strings apart =
        source_glob(scan->survey->source, python_side_folder(scan->survey->arena, python), "*");
    for (size_t i = apart.count; i-- > 0;) {
        scan_below(scan, apart.items[i], "lib");
        scan_below(scan, apart.items[i], scan->wheel_folders);
    }
    if (python->kind != PYTHON_SYSTEM)
        scan_below(scan, python->prefix, "lib targets/*/lib");
}

static void scan_loader_paths(Scan *scan, const Process *process) {
    Arena *arena = scan->survey->arena;
    scan_folders(scan,
                 str_words(arena, variable(scan->survey->variables, "LD_LIBRARY_PATH"), ":;"));
    Strings cached = {0};
    EACH (entry, process->glibc->cache.entries) {
        if (entry->machine == scan->machine && family_of(entry->name))
            strings_add(arena, &cached, path_parent(arena, entry->path));
    }
    scan_folders(scan, cached);
    scan_folders(scan, process->glibc->default_folders);
}

static void scan_system_toolkits(Scan *scan) {
    Arena *arena = scan->survey->arena;
    Strings names = str_words(arena, TOOLKIT_VARIABLES, " ");
    EACH (name, names)
        scan_below(scan, variable_nonempty(scan->survey->variables, *name), scan->toolkit_folders);
    Strings patterns = str_words(arena, SYSTEM_TOOLKITS, " ");
    EACH (pattern, patterns) {
        Strings toolkits = source_glob(scan->survey->source, "/", *pattern);
        for (size_t i = toolkits.count; i-- > 0;) // the newest first
            scan_below(scan, toolkits.items[i], scan->toolkit_folders);
    }
    scan_folders(scan, driver_folders(arena));
}

Libraries inventory_survey(Survey *survey, const Process *process) {
    Scan scan = {survey, process->machine, survey->brief_inventory, survey->windows};
    if (scan.windows) {
        scan_folders(&scan, inventory_windows_folders(survey, process));
        return scan.libraries;
    }
    scan.wheel_folders = str_format(survey->arena, "%s torch/lib %s", usual_wheel_folders(false),
                                    unusual_wheel_folders(survey->arena, false));
    scan.toolkit_folders = toolkit_library_folders(survey->arena);
    scan_below(&scan, survey_folder(survey, OFFERED_PREFIX), scan.toolkit_folders);
    scan_target(&scan, process);
    scan_loader_paths(&scan, process);
    scan_system_toolkits(&scan);
    return scan.libraries;
}

static Libraries one_of_each_file(Arena *arena, Libraries inventory, const char *wanted) {
    Strings stems = str_words(arena, wanted, " ");
    Libraries found = {0};
    Map seen = {0};
    EACH (entry, inventory) {
        const Library *library = *entry;
        const char *name = path_name(library->path);
        if (strings_contain(stems, so_stem(arena, name)) &&
            (so_version(name).count || is_dll_name(name)) && !library->stub &&
            !library_poses_as(library, name) && map_add(arena, &seen, library->real_path))
            PUSH(arena, found, library);
    }
    return found;
}

Libraries inventory_installations(Arena *arena, Libraries inventory) {
    return one_of_each_file(arena, inventory, "libcudart libcudnn libnvinfer");
}

Libraries inventory_companions(Arena *arena, Libraries inventory) {
    return one_of_each_file(arena, inventory, "libcublas libnccl libcutensor");
}
