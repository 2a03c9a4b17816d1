// What shipped apps keep inside their programs and jars.
#include "harness.h"

#include "base/path.h"
#include "python/frozen_archive.h"
#include "python/outline.h"
#include "source/zip.h"

enum { LARGEST_MEMBER = 1024 * 1024, MOST_UNPACKED = 16 };

void fuzz_module(const Sample *sample) {
    int minor = version_parse(sample->arguments.items[0]).part[0];
    touch_text(outline_of_module(sample->arena, sample->bytes, minor));
}

void fuzz_frozen(const Sample *sample) {
    FrozenArchive *frozen = frozen_archive_read(sample->arena, sample->bytes);
    if (!frozen || frozen->damaged)
        return;
    REQUIRE(!strchr(frozen->library, '/') && !str_equal(frozen->contents, ".."));
    for (size_t i = 0; i < frozen->modules.count && i < MOST_UNPACKED; i++) {
        touch_text(frozen->modules.items[i].name);
        touch_bytes(frozen_module_outline(sample->arena, &frozen->modules.items[i]));
    }
    frozen_code_names(sample->arena, frozen, "word", "p");
}

static bool is_any(const char *name) {
    return *name;
}

void fuzz_zip(const Sample *sample) {
    Arena *arena = sample->arena;
    Source source = *sample->source;
    source.inner_files = &(InnerFiles){arena};
    ZipEntries entries = {0};
    touch_text(zip_list(arena, sample->bytes, is_any, &entries));
    for (size_t i = 0; i < entries.count && i < MOST_UNPACKED; i++) {
        const ZipEntry *entry = entries.items[i];
        const char *path =
            inner_file_add(&source, "/a.jar!", entry->name, entry->size, zip_unpack, entry);
        InnerFile *member = path ? inner_file_at(&source, path) : NULL;
        REQUIRE(!path || (member && path_within(path_normalize(arena, path), "/a.jar!")));
        if (member && member->info.size <= LARGEST_MEMBER)
            touch_bytes(inner_file_content(&source, member));
    }
}
