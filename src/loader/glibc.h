// What differs from one glibc to the next, read from the loader's own file.
#ifndef ONGPU_LOADER_GLIBC_H
#define ONGPU_LOADER_GLIBC_H

#include "base/version.h"
#include "binary/ldcache.h"
#include "binary/store.h"
#include "os/system.h"

typedef struct {
    uint16_t machine;
    const char *loader_path; // NULL where the system has no loader for this machine
    Version version;
    bool musl; // a C library whose loader follows other rules
    // Distributions backport and drop these, so they come from the loader's text, not its version.
    bool has_hwcaps_folders, refuses_pie, asserts_version_table, pins_versioned_symbols;
    Strings default_folders;
    const char *lib, *platform; // the values of $LIB and $PLATFORM
    Strings hwcaps;             // the usable glibc-hwcaps folders, best first
    uint64_t legacy_hwcaps;     // the usable capability bits of cache entries
    Strings subfolders;         // tried in each folder before the folder itself
    LdCache cache;
    Strings system_preloads; // from /etc/ld.so.preload
} Glibc;

// `loader_path` is a program's interpreter, or NULL for the machine's usual one.
const Glibc *glibc_describe(BinaryStore *store, uint16_t machine, const char *loader_path);
// The one path that the cache gives for `name`, or NULL.
const char *glibc_cache_lookup(const Glibc *glibc, const char *name);

#endif
