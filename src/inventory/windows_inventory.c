#include "inventory/windows_inventory.h"

#include "base/path.h"
#include "catalog/family_packages.h"
#include "inventory/inventory.h"
#include "machine/places.h"
#include "python/python.h"

// cuDNN's installer has a folder for each CUDA below bin, and cuTENSOR's below lib.
static const char TOOLKIT_FOLDERS[] = "bin bin/* bin/*/x64 lib lib/1*";
static const char INSTALLED_TOOLKITS[] =
    "NVIDIA~GPU~Computing~Toolkit/CUDA/v* NVIDIA/CUDNN/v* NVIDIA~cuTENSOR/v* "
    "NVIDIA~GPU~Computing~Toolkit/TensorRT* NVIDIA/TensorRT* TensorRT*";
// The profilers that come with the toolkit carry a zlib.
static const char PROFILER_FOLDERS[] =
    "NVIDIA~Corporation/Nsight~Systems*/host-windows-x64 "
    "NVIDIA~Corporation/Nsight~Compute*/host/windows-desktop-win7-x64";

static void add_all(const Survey *survey, Strings *folders, Strings more) {
    EACH (folder, more)
        PUSH(survey->arena, *folders, *folder);
}

static void add_below(const Survey *survey, Strings *folders, const char *top,
                      const char *patterns) {
    add_all(survey, folders, places_below(survey->source, top, patterns));
}

static void add_python(const Survey *survey, Strings *folders) {
    const Python *python = survey->python;
    // torch's come first: it loads all of them anyway, and two cuDNNs in one process do not mix.
    const char *wheels = str_format(survey->arena, "torch/lib %s %s", usual_wheel_folders(true),
                                    unusual_wheel_folders(survey->arena, true));
    EACH (folder, python->search_path)
        add_below(survey, folders, *folder, wheels);
    Strings apart = source_glob(survey->source, python_side_folder(survey->arena, python), "*");
    for (size_t i = apart.count; i-- > 0;) {
        add_below(survey, folders, apart.items[i], "bin");
        add_below(survey, folders, apart.items[i], wheels);
    }
    add_below(survey, folders, python->prefix, "Library/bin Library/bin/x64 DLLs");
    add_all(survey, folders, python->dll_folders);
    PUSH(survey->arena, *folders, python->base_prefix);
    if (python_find_package(survey->source, python, "cupy"))
        add_below(survey, folders, survey_cupy_root(survey), "bin */*/*/bin */*/*/lib");
}

Strings inventory_windows_folders(const Survey *survey, const Process *process) {
    const Source *source = survey->source;
    Strings folders = {0};
    add_below(survey, &folders, survey_folder(survey, OFFERED_PREFIX), TOOLKIT_FOLDERS);
    if (survey->app)
        add_all(survey, &folders, survey->app->folders);
    if (survey->python)
        add_python(survey, &folders);
    else
        PUSH(survey->arena, folders, process->program->origin);
    add_all(survey, &folders, places_listed(source, survey->variables, "PATH", true));
    Strings names = str_words(survey->arena, TOOLKIT_VARIABLES, " ");
    EACH (name, names)
        add_below(survey, &folders, survey_folder(survey, *name), TOOLKIT_FOLDERS);
    const char *programs = survey_folder(survey, "ProgramFiles");
    Strings toolkits = places_below(source, programs, INSTALLED_TOOLKITS);
    for (size_t i = toolkits.count; i-- > 0;) // the newest first
        add_below(survey, &folders, toolkits.items[i], TOOLKIT_FOLDERS);
    add_below(survey, &folders, programs, PROFILER_FOLDERS);
    return folders;
}
