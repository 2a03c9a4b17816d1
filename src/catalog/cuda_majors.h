// CUDA's majors, and how each one's toolkit is packaged. The rows are in cuda_majors.def.
#ifndef ONGPU_CATALOG_CUDA_MAJORS_H
#define ONGPU_CATALOG_CUDA_MAJORS_H

enum {
    OLDEST_CUDA = 10,
    SAFEST_CUDA = 12, // the choice where nothing is known of the machine
    BEFORE_OLDEST_CUDA = OLDEST_CUDA - 1,
#define CUDA_MAJOR(number, ...) CUDA_##number,
#include "catalog/cuda_majors.def"
#undef CUDA_MAJOR
    AFTER_NEWEST_CUDA,
    NEWEST_CUDA = AFTER_NEWEST_CUDA - 1,
    CUDA_MAJORS = AFTER_NEWEST_CUDA - OLDEST_CUDA,
};

typedef enum {
    WHEELS_NONE,
    WHEELS_SUFFIXED, // nvidia-cublas-cu12, in a folder of its own
    WHEELS_UNIFIED,  // nvidia-cublas, with all the others in nvidia/cu13
} ToolkitWheels;

typedef enum { CONDA_ONE_PACKAGE, CONDA_BY_LIBRARY } ToolkitInConda;

// A major outside the table is taken to be packaged like the nearest one.
ToolkitWheels cuda_wheels(int cuda_major);
ToolkitInConda cuda_in_conda(int cuda_major);

#endif
