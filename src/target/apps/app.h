// An app as people ship it: which of its files use the GPU, and how its launcher comes by them.
#ifndef ONGPU_TARGET_APPS_APP_H
#define ONGPU_TARGET_APPS_APP_H

#include "loader/process.h"
#include "python/frozen_archive.h"
#include "python/python.h"
#include "text/text.h"

typedef struct {
    bool windows;
    uint16_t machine;
} AppPlatform;

typedef struct {
    const char *kind;  // in the JSON
    Message described; // "a .NET app"
    const char *error; // set where it cannot be judged
    AppPlatform platform;
    Strings entries;   // the files to judge: its program, or libraries that it opens by their paths
    const char *title; // of its only entry; NULL for the file's name

    const char *launcher;     // the program that starts; NULL where there is none at hand
    const char *first_folder; // that the launcher puts first in the search for libraries, or NULL
    const char *runtime;      // the library that it then opens for all to use, or NULL

    Strings folders;       // in which it may carry NVIDIA's libraries
    Strings own_libraries; // that its own code opens, in ways that ongpu cannot read
    Strings gone;          // GPU libraries that its manifest lists and that are not there
    Message without_cuda;  // advice where it has no CUDA; may be MSG_NONE

    const Python *python;  // the one that is frozen in it, or NULL. It is not for running.
    FrozenArchive *frozen; // with `python`
} App;

// The app that `path`, an absolute one, is the folder, program or jar of; or NULL.
// One in which nothing uses a GPU has neither entries nor an error.
const App *app_find(BinaryStore *store, Strings variables, const char *path);
// Its error, or that it has nothing to judge; else NULL.
const char *app_refusal(Arena *arena, const App *app, const char *path);
// Its process, as the launcher leaves it.
Process *app_start(const App *app, LoaderSetup setup);
// The NAME=VALUE that the launcher sets, or NULL.
const char *app_variable(Arena *arena, const App *app, Strings variables);

#endif
