// What a Windows process can do beyond process.h.
#ifndef ONGPU_LOADER_WINDOWS_H
#define ONGPU_LOADER_WINDOWS_H

#include "loader/process.h"
#include "loader/windows_paths.h"

// Every folder is a path of the Source.
struct Windows {
    const char *folder, *system_folder; // C:/Windows and its System32; NULL where they are absent
    bool has_own_dlls;                  // else a table says which DLLs Windows has
    Strings path;                       // the folders of PATH that the loader searches
    Strings added_folders;              // the latest last
    const char *set_folder;             // "" only takes the current folder out of the search
    int default_flags;
    Map listings; // remembered between searches
};

enum {
    WINDOWS_ACCESS_DENIED = 5,
    WINDOWS_NO_MODULE = 126,
    WINDOWS_NO_PROCEDURE = 127,
    WINDOWS_BAD_IMAGE = 193,
};

// Starts a Windows program that needs nothing and lies in `folder`.
Process *process_start_blank_windows(LoaderSetup setup, uint16_t machine, const char *folder);
// AddDllDirectory, which is Python's os.add_dll_directory. False where there is no such folder.
bool process_add_dll_folder(Process *process, const char *folder);
// SetDllDirectory. NULL restores the standard search.
void process_set_dll_folder(Process *process, const char *folder);
// SetDefaultDllDirectories.
void process_set_default_folders(Process *process, int flags);
void process_prepend_path(Process *process, const char *folder);
void process_append_path(Process *process, const char *folder);
// What the first calls into `object`'s delay-loaded DLLs do: a plain LoadLibrary of each, or of
// `only` where that is not NULL. No other load looks at them. Takes OPEN_KEEP, and OPEN_LAZY, with
// which no problem is fatal.
Load *process_open_delayed(Process *process, Object *object, const char *only, int flags);

// What GetLastError gives for it; 0 for a limit of the replay.
int windows_error(const Problem *problem);
// The error of its first fatal problem, or 0.
int windows_load_error(const Load *load);

typedef enum {
    DLL_OTHER,
    DLL_API_SET,
    DLL_KNOWN,       // always comes from the system folder
    DLL_OF_WINDOWS,  // the rest of Windows' own
    DLL_CXX_RUNTIME, // of the Visual C++ redistributable
} DllKind;

// `name` is a file name in any letter case.
DllKind dll_kind(Arena *arena, const char *name);

#endif
