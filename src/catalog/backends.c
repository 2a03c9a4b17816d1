#include "catalog/backends.h"

// The starts of their libraries' names, in lower case, on Linux and on Windows.
static const struct {
    const char *title, *so, *dll;
} BACKENDS[] = {
    {"Vulkan", "libvulkan", "vulkan-1"}, {"ROCm", "libamdhip64", "amdhip64"},
    {"SYCL", "libsycl", "sycl"},         {"Level Zero", "libze_loader", "ze_loader"},
    {"OpenCL", "libopencl", "opencl"},   {"MUSA", "libmusart", "musart"},
    {"CANN", "libascendcl", "ascendcl"},
};

const char *other_backend_linked_by(Arena *arena, const Binary *binary) {
    EACH (needed, binary->needed) {
        const char *name = str_lower(arena, *needed);
        for (size_t i = 0; i < COUNT_OF(BACKENDS); i++) {
            if (str_starts(name, binary->pe ? BACKENDS[i].dll : BACKENDS[i].so))
                return BACKENDS[i].title;
        }
    }
    return NULL;
}
