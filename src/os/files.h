// Reading this machine's own files, by their absolute paths.
#ifndef ONGPU_OS_FILES_H
#define ONGPU_OS_FILES_H

#include "base/reader.h"
#include "base/str.h"

typedef enum {
    FILE_ABSENT,
    FILE_DENIED,
    FILE_LINK_LOOP,
    FILE_UNREADABLE, // an I/O error or a name that is too long
    FILE_REGULAR,
    FILE_FOLDER,
    FILE_SPECIAL, // a FIFO, socket or device
} FileKind;

typedef struct {
    FileKind kind;
    uint64_t size;
    uint64_t device, inode;
    bool executable;
} FileInfo;

typedef struct {
    FileInfo info;
    Reader data;           // stays mapped as long as the arena
    const char *host_path; // for file_stream_open
    bool in_memory;        // it is on no disk, and `host_path` only names it
} MappedFile;

// The system's words for why a file of this kind cannot be read.
const char *file_problem(FileKind kind);

// One name in a folder. A link is not followed.
typedef struct {
    bool exists;
    FileKind problem; // why not
    const char *link; // where it points, or NULL
    const char *name; // as it is spelled on the disk; NULL where that is as it was asked for
} FileEntry;

FileEntry files_entry(Arena *arena, const char *path);
FileInfo files_info(const char *path);
bool files_can_read_write(const char *path);
const char *files_real_path(Arena *arena, const char *path);
// Adds the names that start with `prefix`. Returns FILE_FOLDER, or why it cannot be listed.
FileKind files_list(Arena *arena, const char *folder, const char *prefix, Strings *names);

// Opens regular files only: opening a FIFO blocks, and opening a device can have effects.
// Returns a descriptor of the C library, or -1.
int files_open(const char *path, FileInfo *info);
// Reads on from the last read. Negative after an error.
long files_read(int handle, void *buffer, size_t size);
// NULL where it fails. The mapping outlives the descriptor, and lasts as long as the arena.
const uint8_t *files_map(Arena *arena, int handle, uint64_t size);

// Gives the mapped pages back to the system; they are read again where they are touched.
void file_release_pages(const MappedFile *file);

// For small reads all over a large file, where a mapping would keep too many pages.
typedef struct {
    int handle;
} FileStream;

bool file_stream_open(const MappedFile *file, FileStream *stream);
Reader file_stream_read(FileStream *stream, uint64_t at, uint8_t *buffer, size_t size);
void file_stream_close(FileStream *stream);

#endif
