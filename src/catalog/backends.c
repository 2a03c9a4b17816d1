#include "catalog/backends.h"

#include "binary/pe.h"

// The starts of their libraries' names, in lower case, on Linux and on Windows.
static const struct {
    const char *title, *so, *dll;
} BACKENDS[] = {
    {"Vulkan", "libvulkan", "vulkan-1"}, {"ROCm", "libamdhip64", "amdhip64"},
    {"SYCL", "libsycl", "sycl"},         {"Level Zero", "libze_loader", "ze_loader"},
    {"OpenCL", "libopencl", "opencl"},   {"MUSA", "libmusart", "musart"},
    {"CANN", "libascendcl", "ascendcl"}, {"DirectML", "libdirectml", "directml"},
};

const char *other_backend_linked_by(Arena *arena, const Binary *binary) {
    Strings names = binary->needed;
    names.capacity = names.count; // the list is the file's
    for (size_t i = 0; binary->pe && i < binary->pe->delay_imports.count; i++)
        PUSH(arena, names, binary->pe->delay_imports.items[i].library);
    EACH (needed, names) {
        const char *name = str_lower(arena, *needed);
        for (size_t i = 0; i < COUNT_OF(BACKENDS); i++) {
            if (str_starts(name, binary->pe ? BACKENDS[i].dll : BACKENDS[i].so))
                return BACKENDS[i].title;
        }
    }
    return NULL;
}
