// NVIDIA's libraries: their names on disk and in each package manager. The rows are in
// families.def.
#ifndef ONGPU_CATALOG_FAMILIES_H
#define ONGPU_CATALOG_FAMILIES_H

#include "base/str.h"
#include "base/version.h"
#include "catalog/cuda_majors.h"
#include "catalog/dll_names.h"

// What a library is released with.
typedef enum {
    PRODUCT_TOOLKIT,
    PRODUCT_CUDNN,
    PRODUCT_TENSORRT,
    PRODUCT_ADD_ON, // NCCL, cuTENSOR and others with their own versions
    PRODUCT_DRIVER,
    PRODUCT_ZLIB, // not NVIDIA's, but cuDNN 8.3 to 8.9.3 needs it on Windows and does not bring it
} Product;

typedef enum {
    FAMILY_NONE,
#define FAMILY(id, ...) FAMILY_##id,
#include "catalog/families.def"
#undef FAMILY
    FAMILY_END,
} FamilyId;

// One library of a family.
typedef struct {
    const char *stem; // the file's name before ".so"; a final '*' matches any ending
    DllNumbering numbering;
    // For the driver's, which have other names on Windows and one SONAME for ever.
    const char *dll_stem, *soname;
} FamilyMember;

// Lists in a string are separated by spaces.
typedef struct {
    FamilyId id;
    Product product;
    const char *title;
    const FamilyMember *members; // up to one without a stem
    // For a toolkit library, what follows ".so." in each CUDA major from OLDEST_CUDA on.
    const char *so_versions[CUDA_MAJORS];
    const char *pip, *conda, *apt; // package names without the CUDA suffix
    // Below site-packages; '*' stands for the CUDA major. A unified toolkit shares another.
    const char *wheel_folder;

    const char *other_wheel_folders; // patterns for all that are not below nvidia/
    const char *toolkit_folder;      // where it is not with the toolkit's other libraries
    const char *other_packages;      // how the names of others that may hold it start
    int packaged_since;              // the first CUDA major for which it has a package of its own
    int last_cuda;                   // the last major that has it, once it has been dropped
    bool numbered_apart;             // its packages' versions do not follow its SONAME
    bool apt_names_cuda;             // as libcudss0-cuda-12 does
    bool picks_kernels;              // by the GPU's model, so that Jetsons need their own build
    // For installations that show a version nowhere else. One macro holds 1000 * major + 10 *
    // minor.
    const char *header, *version_macros;
} Family;

#define EACH_FAMILY(family)                                                                        \
    for (const Family *family = family_get(FAMILY_NONE + 1); family <= family_get(FAMILY_END - 1); \
         family++)
#define EACH_MEMBER(member, family)                                                                \
    for (const FamilyMember *member = (family)->members; member->stem; member++)

const Family *family_get(FamilyId id);

// Each function that takes a file name or a SONAME takes a DLL's name too.

// The family of a library, or NULL.
const Family *family_of(const char *file_name);
// What follows ".so.": 11.0 for libcudart.so.11.0.
Version so_version(const char *file_name);
// "libcudart" for libcudart.so.11.0.
const char *so_stem(Arena *arena, const char *file_name);
bool so_has_stem(const char *file_name, const char *stem);
// One of the libraries that cuDNN's front opens.
bool is_cudnn_part(const char *file_name);
// The CUDA major that a toolkit library's SONAME belongs to; 0 where several share it.
int cuda_major_of_soname(const char *soname);
// The SONAME of a toolkit library in a CUDA major, or NULL.
const char *toolkit_soname(Arena *arena, const char *stem, int cuda_major);

// The driver's libraries that programs link to, for both systems. A container often has only those
// for computing, without the `extras` for video and ray tracing.
Strings driver_sonames(Arena *arena, bool extras);
// How the names of their functions start.
#define DRIVER_SYMBOLS "cu nvml Nv optix"

#endif
