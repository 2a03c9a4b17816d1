// What the user asks of a source build.
#ifndef ONGPU_ORTBUILD_REQUEST_H
#define ONGPU_ORTBUILD_REQUEST_H

#include "machine/host.h"
#include "repair/dialogue.h"

// Each path may be NULL, which leaves the choice to ongpu.
typedef struct {
    const char *source, *folder, *cache, *config;
    const char *cuda_home, *cudnn_home, *tensorrt_home, *python, *cmake, *cc, *cxx;
    bool wheel, shared_lib, tensorrt, nvtx;
    bool dry_run, fetch_only, offline;
    int jobs, nvcc_threads, memory_gb, stall_seconds; // 0 where not given
    Strings download_folders;                         // to search for files fetched by hand
    Strings arguments, defines;                       // the user's own, for the build script
    Assumption assumption;
    const Dialogue *dialogue;
} BuildRequest;

// Sorts the words after `--`. What the preflight must know, such as --cuda_home or a compiler,
// goes into its own field; the rest is passed on.
void request_take_arguments(Arena *arena, BuildRequest *request, Strings words);
// The value that the user gave a CMake variable, or NULL.
const char *request_define(Arena *arena, const BuildRequest *request, const char *name);
// Whether the user passes that word on to the script, alone or as a flag's value.
bool request_passes(const BuildRequest *request, const char *word);
// A positive whole number, or 0 for any other text.
int request_count(const char *text);

#endif
