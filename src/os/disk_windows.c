#include "os/disk.h"

#include "base/path.h"
#include "os/files.h"
#include "os/output.h"
#include "os/removal_windows.h"

#include <wchar.h>
#include <winioctl.h>

const char *disk_write_new(Arena *arena, const char *path, const char *text) {
    Output output = {arena, path};
    const char *error = disk_make_folders(arena, path_parent(arena, path));
    error = error ? error : output_create(&output, path, false);
    if (error)
        return error;
    error = output_write(&output, text, strlen(text));
    if (!error && !FlushFileBuffers(handle_of(output.handle)))
        error = error_about(arena, MSG_CANNOT_WRITE, path);
    const char *late = output_close(&output);
    return error ? error : late;
}

const char *disk_rename(Arena *arena, const char *from, const char *to) {
    return removal_rename(arena, from, to) ? NULL : error_about(arena, MSG_CANNOT_WRITE, to);
}

const char *disk_move(Arena *arena, const char *from, const char *to, const char *temporary) {
    if (removal_rename(arena, from, to))
        return NULL;
    return GetLastError() == ERROR_NOT_SAME_DEVICE ? disk_move_by_copy(arena, from, to, temporary)
                                                   : error_about(arena, MSG_CANNOT_WRITE, to);
}

const char *disk_remove(Arena *arena, const char *path) {
    return removal_remove(arena, path) ? NULL : error_about(arena, MSG_CANNOT_REMOVE, path);
}

// NOLINTNEXTLINE(misc-no-recursion): the length of a path limits the depth
const char *disk_remove_tree(Arena *arena, const char *path) {
    Strings names = {0};
    if (disk_kind(path) == NODE_FOLDER)
        files_list(arena, path, "", &names);
    EACH (name, names) {
        const char *error = disk_remove_tree(arena, path_join(arena, path, *name));
        if (error)
            return error;
    }
    return disk_remove(arena, path);
}

bool disk_is_writable(const char *folder) {
    HANDLE handle = handle_open(folder, FILE_ADD_FILE | FILE_ADD_SUBDIRECTORY, 0);
    handle_close(handle);
    return handle != NULL;
}

// Windows has no modes. These stand for its one flag, read-only.
static bool inspect(const char *path, DiskNode *node) {
    enum { FOLDER_MODE = 0755, FILE_MODE = 0644, READ_ONLY_MODE = 0444 };
    *node = (DiskNode){0};
    HANDLE handle = handle_open(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
    BY_HANDLE_FILE_INFORMATION status;
    bool known = handle && GetFileInformationByHandle(handle, &status);
    if (known) {
        bool folder = status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
        bool marked = status.dwFileAttributes & FILE_ATTRIBUTE_READONLY;
        *node = (DiskNode){handle_is_link(handle) ? NODE_LINK
                           : folder               ? NODE_FOLDER
                                                  : NODE_FILE,
                           folder   ? FOLDER_MODE
                           : marked ? READ_ONLY_MODE
                                    : FILE_MODE,
                           status.nNumberOfLinks,
                           (uint64_t)status.nFileSizeHigh << 32 | status.nFileSizeLow,
                           status.dwVolumeSerialNumber,
                           nanoseconds_of(status.ftLastWriteTime)};
    }
    handle_close(handle);
    return known || error_kind(GetLastError()) == FILE_ABSENT;
}

const char *disk_inspect(Arena *arena, const char *path, DiskNode *node) {
    return inspect(path, node) ? NULL : error_about(arena, MSG_CANNOT_READ, path);
}

NodeKind disk_kind(const char *path) {
    DiskNode node;
    inspect(path, &node);
    return node.kind;
}

const char *disk_read_blocks(Arena *arena, const char *path,
                             void (*take)(void *context, const uint8_t *bytes, size_t size),
                             void *context) {
    HANDLE handle = handle_open(path, GENERIC_READ, FILE_FLAG_SEQUENTIAL_SCAN);
    uint8_t block[DISK_BLOCK];
    DWORD got = 0;
    bool fine = handle != NULL;
    // A read from a file falls short only at its end.
    while (fine && (fine = ReadFile(handle, block, sizeof block, &got, NULL)) && got)
        take(context, block, got);
    handle_close(handle);
    return fine ? NULL : error_about(arena, MSG_CANNOT_READ, path);
}

uint64_t disk_free_space(const char *path) {
    WidePath folder;
    const wchar_t *wide = WIDE_PATH(path);
    size_t length = wcslen(wide);
    wmemcpy(folder.text, wide, length + 1);
    if (length && length + 1 < WIDE_MOST && wide[length - 1] != L'\\') // as a share's name needs
        wmemcpy(folder.text + length, L"\\", 2);
    ULARGE_INTEGER room;
    return GetDiskFreeSpaceExW(folder.text, &room, NULL, NULL) ? room.QuadPart : UINT64_MAX;
}

bool disk_same_mount(Arena *arena, const char *folder, const char *other) {
    (void)arena;
    FileInfo first = files_info(folder), second = files_info(other);
    return first.kind < FILE_REGULAR || second.kind < FILE_REGULAR || first.device == second.device;
}

const char *disk_make_folder(Arena *arena, const char *path, unsigned mode) {
    (void)mode;
    return CreateDirectoryW(WIDE_PATH(path), NULL) ? NULL
                                                   : error_about(arena, MSG_CANNOT_CREATE, path);
}

bool disk_try_link(const char *from, const char *to) {
    return disk_kind(from) == NODE_FILE && CreateHardLinkW(WIDE_PATH(to), WIDE_PATH(from), NULL);
}

// A link to a folder is a folder that carries the link's data.
static bool copy_folder_link(const char *from, const char *to) {
    uint8_t data[MAXIMUM_REPARSE_DATA_BUFFER_SIZE];
    DWORD size = 0;
    HANDLE source = handle_open(from, 0, FILE_FLAG_OPEN_REPARSE_POINT);
    bool made =
        source &&
        DeviceIoControl(source, FSCTL_GET_REPARSE_POINT, NULL, 0, data, sizeof data, &size, NULL) &&
        CreateDirectoryW(WIDE_PATH(to), NULL);
    HANDLE copy = made ? handle_open(to, GENERIC_WRITE, FILE_FLAG_OPEN_REPARSE_POINT) : NULL;
    bool done =
        copy && DeviceIoControl(copy, FSCTL_SET_REPARSE_POINT, data, size, NULL, 0, &size, NULL);
    handle_close(copy);
    handle_close(source);
    return done;
}

const char *disk_copy(Arena *arena, const char *from, const char *to) {
    DWORD attributes = GetFileAttributesW(WIDE_PATH(from));
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return error_about(arena, MSG_CANNOT_READ, from);
    if (disk_kind(from) == NODE_FOLDER)
        return disk_make_folder(arena, to, 0);
    bool done = attributes & FILE_ATTRIBUTE_DIRECTORY
                    ? copy_folder_link(from, to)
                    : CopyFileExW(WIDE_PATH(from), WIDE_PATH(to), NULL, NULL, NULL,
                                  COPY_FILE_FAIL_IF_EXISTS | COPY_FILE_COPY_SYMLINK);
    return done ? NULL : error_about(arena, MSG_CANNOT_WRITE, to);
}

// Only what may be written can be flushed. NTFS keeps a log of its folders.
const char *disk_sync(Arena *arena, Strings paths) {
    EACH (path, paths) {
        HANDLE handle = disk_kind(*path) == NODE_FILE ? handle_open(*path, GENERIC_WRITE, 0) : NULL;
        bool done = !handle || FlushFileBuffers(handle) || GetLastError() == ERROR_INVALID_FUNCTION;
        handle_close(handle);
        if (!done)
            return error_about(arena, MSG_CANNOT_WRITE, *path);
    }
    return NULL;
}

// The lock is the sole right to write. Handles fit in 32 bits.
const char *disk_lock(Arena *arena, const char *path, int *handle) {
    enum { TRIES = 50, PAUSE_MILLISECONDS = 10 };
    *handle = -1;
    for (int tried = 0; tried < TRIES; tried++) {
        HANDLE opened =
            CreateFileW(WIDE_PATH(path), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                        OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT, NULL);
        if (opened != INVALID_HANDLE_VALUE) {
            *handle = HandleToLong(opened);
            break;
        }
        if (GetLastError() != ERROR_SHARING_VIOLATION)
            return error_about(arena, MSG_CANNOT_CREATE, path);
        Sleep(PAUSE_MILLISECONDS);
    }
    return NULL;
}

// A lock file that was removed keeps its folder from being empty until now.
void disk_unlock(int handle) {
    CloseHandle(LongToHandle(handle));
    removal_sweep();
}

// The folder for temporary files is its user's alone.
const char *disk_make_scratch(Arena *arena, const char **problem) {
    enum { TRIES = 100 };
    static unsigned count;
    WidePath wide = {{0}};
    GetTempPathW(WIDE_MOST, wide.text);
    const char *top = path_normalize(arena, narrow_path(arena, wide.text));
    for (int tried = 0; tried < TRIES; tried++) {
        const char *name = str_format(arena, "ongpu-%lx-%llx-%u", GetCurrentProcessId(),
                                      GetTickCount64(), ++count);
        const char *folder = path_join(arena, top, name);
        *problem = NULL;
        if (CreateDirectoryW(WIDE_PATH(folder), NULL))
            return folder;
        if (GetLastError() != ERROR_ALREADY_EXISTS)
            break;
    }
    *problem = str_format(arena, "%s: %s", top, error_text(arena, GetLastError()));
    return NULL;
}
