#include "catalog/cuda_majors.h"

#define CUDA_MAJOR(number, ...)                                                                    \
    _Static_assert(CUDA_##number == (number), "the majors follow one another");
#include "catalog/cuda_majors.def"
#undef CUDA_MAJOR

static const struct {
    ToolkitWheels wheels;
    ToolkitInConda conda;
} PACKAGING[] = {
#define CUDA_MAJOR(number, driver, sm, wheels, conda) {wheels, conda},
#include "catalog/cuda_majors.def"
#undef CUDA_MAJOR
};

static int nearest_row(int major) {
    return (major < OLDEST_CUDA   ? OLDEST_CUDA
            : major > NEWEST_CUDA ? NEWEST_CUDA
                                  : major) -
           OLDEST_CUDA;
}

ToolkitWheels cuda_wheels(int cuda_major) {
    return PACKAGING[nearest_row(cuda_major)].wheels;
}

ToolkitInConda cuda_in_conda(int cuda_major) {
    return PACKAGING[nearest_row(cuda_major)].conda;
}
