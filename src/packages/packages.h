// Installed packages, known by the names of their metadata files.
#ifndef ONGPU_PACKAGES_PACKAGES_H
#define ONGPU_PACKAGES_PACKAGES_H

#include "source/source.h"

typedef enum { MANAGER_PIP, MANAGER_CONDA, MANAGER_DPKG } Manager;

typedef struct {
    const char *name; // for pip: lower case, with '-' between words
    const char *version;
    Manager manager;
    const char *folder;   // where its files' paths start
    const char *metadata; // the .dist-info folder, or conda's or dpkg's file
} Package;

typedef LIST(const Package *) Packages;

typedef struct {
    const char *path; // absolute
    uint64_t size;    // 0 if the package does not record it
} PackageFile;

typedef LIST(PackageFile) PackageFiles;

void packages_add_pip(const Source *source, const char *site_folder, Packages *packages);
Packages packages_of_conda(const Source *source, const char *prefix);
// Those of dpkg's packages that `wanted` accepts by name.
Packages packages_of_dpkg(const Source *source, bool (*wanted)(const char *name));
const Package *package_named(Packages packages, const char *name);

// The package's files whose paths hold `part`.
PackageFiles package_files(const Source *source, const Package *package, const char *part);
// pip's spelling of a name: lower case, with '-' between words.
const char *package_normal_name(Arena *arena, const char *name);
// Several pip packages can claim one file. True where the file is this package's, by its size.
bool package_wrote(const Source *source, const Package *package, const char *path);
// False for one that was built from a folder, or installed from a file or an address: a release of
// that name on the index may be something else altogether.
bool package_is_from_index(const Source *source, const Package *package);
// "nvidia-cudnn-cu12 9.10.2.21 (pip)".
const char *package_title(Arena *arena, const Package *package);
const char *manager_name(Manager manager);

#endif
