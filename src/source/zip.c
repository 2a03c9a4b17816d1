#include "source/zip.h"

#include "text/text.h"

#include <archive.h>
#include <archive_entry.h>

static bool open_zip(struct archive *reader, Reader bytes) {
    archive_read_support_format_zip_seekable(reader);
    return bytes.size && archive_read_open_memory(reader, bytes.bytes, bytes.size) == ARCHIVE_OK;
}

// A name that the locale cannot spell is only a warning.
static bool is_entry(int status) {
    return status == ARCHIVE_OK || status == ARCHIVE_WARN;
}

const char *zip_list(Arena *arena, Reader archive, bool (*wanted)(const char *name),
                     ZipEntries *entries) {
    struct archive *reader = archive_read_new();
    struct archive_entry *entry;
    int status = open_zip(reader, archive) ? ARCHIVE_OK : ARCHIVE_FATAL;
    size_t position = 0;
    for (; is_entry(status) && position <= ZIP_MOST_ENTRIES; position++) {
        status = archive_read_next_header(reader, &entry);
        const char *name = is_entry(status) ? archive_entry_pathname(entry) : NULL;
        if (!name || archive_entry_filetype(entry) != AE_IFREG || !wanted(name))
            continue;
        ZipEntry found = {archive, position, str_copy(arena, name),
                          (uint64_t)archive_entry_size(entry)};
        PUSH(arena, *entries, arena_copy(arena, &found, sizeof found));
    }
    archive_read_free(reader);
    if (is_entry(status))
        return SAY(arena, MSG_ZIP_TOO_MANY, str_number(arena, ZIP_MOST_ENTRIES));
    return status == ARCHIVE_EOF ? NULL : text_of(MSG_ZIP_DAMAGED);
}

Reader zip_unpack(Arena *arena, const void *origin) {
    const ZipEntry *wanted = origin;
    struct archive *reader = archive_read_new();
    struct archive_entry *entry;
    bool sound = open_zip(reader, wanted->archive);
    for (size_t i = 0; sound && i <= wanted->position; i++)
        sound = is_entry(archive_read_next_header(reader, &entry));
    uint8_t *bytes = sound ? arena_alloc(arena, wanted->size + 1, 1) : NULL;
    // Asking for a byte more than there is makes libarchive compare the checksum.
    sound = sound && archive_read_data(reader, bytes, wanted->size + 1) == (la_ssize_t)wanted->size;
    archive_read_free(reader);
    return sound ? (Reader){bytes, wanted->size} : (Reader){0};
}
