#include "inventory/owners.h"

#include "base/path.h"
#include "catalog/families.h"
#include "python/python.h"

// Only these packages' file lists are read; the others are many and long.
static bool may_hold_gpu_libraries(const char *name) {
    static const char *const STARTS[] = {
        "nvidia-",     "tensorrt",     "cutensor",          "cudnn",        "cudatoolkit",
        "nccl",        "cusparselt",   "cuda-cudart",       "cuda-nvrtc",   "cuda-cupti",
        "cuda-compat", "cuda-driver",  "libcublas",         "libcuda",      "libcudnn",
        "libcufft",    "libcurand",    "libcusolver",       "libcusparse",  "libcufile",
        "libcutensor", "libcupti",     "libnccl",           "libnvinfer",   "libnvonnx",
        "libnvrtc",    "libnvjitlink", "libnvidia-compute", "libnvidia-ml", "libnvshmem",
    };
    for (size_t i = 0; i < COUNT_OF(STARTS); i++) {
        if (str_starts(name, STARTS[i]))
            return true;
    }
    return false;
}

static void index_packages(Survey *survey, Packages packages) {
    EACH (package, packages) {
        if (!may_hold_gpu_libraries((*package)->name))
            continue;
        PackageFiles files =
            package_files(survey->source, *package, survey->windows ? ".dll" : ".so");
        EACH (file, files) {
            if (!family_of(path_name(file->path)))
                continue;
            // Where two wheels claim a file, the size tells which was unpacked last.
            bool overwritten =
                file->size && file->size != source_info(survey->source, file->path).size;
            const char *real = survey_real_path(survey, file->path);
            if (real && !(overwritten && map_get(survey->owners, real)))
                map_put(survey->arena, survey->owners, real, (void *)*package);
        }
    }
}

const Package *owner_of(Survey *survey, const char *real_path) {
    if (!survey->owners) {
        survey->owners = NEW(survey->arena, Map);
        if (survey->python) {
            index_packages(survey, survey->python->packages);
            index_packages(survey, survey->python->conda_packages);
        }
    }
    // dpkg's records are slow to list, and most libraries belong to the environment.
    if (!map_get(survey->owners, real_path) && !survey->has_system_owners && !survey->windows) {
        survey->has_system_owners = true;
        index_packages(survey, packages_of_dpkg(survey->source, may_hold_gpu_libraries));
    }
    return map_get(survey->owners, real_path);
}
