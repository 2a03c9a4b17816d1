// Records that decide where files are written: no path in them may lead outside.
#include "harness.h"

#include "base/path.h"
#include "ortbuild/checkout.h"
#include "ortbuild/deps.h"
#include "repair/archive/layout.h"
#include "repair/archive/manifest.h"
#include "repair/journal/journal.h"

static bool stays_inside(Arena *arena, const char *path) {
    return path_within(path_normalize(arena, path_join(arena, "/top", path)), "/top");
}

void fuzz_journal(const Sample *sample) {
    Arena *arena = sample->arena;
    const char *folder = source_absolute(sample->source, sample->arguments.items[0]);
    pose_as(path_join(arena, folder, JOURNAL_NAME));
    Journal journal = {arena, folder, folder};
    if (journal_read(&journal))
        return;
    EACH (entry, journal.entries) {
        REQUIRE(stays_inside(arena, (*entry)->path));
        REQUIRE(journal_find(&journal, (*entry)->path) == *entry);
        REQUIRE(journal_parent(&journal, *entry) != *entry);
    }
    EACH (package, journal.packages)
        REQUIRE(stays_inside(arena, (*package)->folder));
}

void fuzz_checkout(const Sample *sample) {
    pose_as(path_join(sample->arena, "source", sample->arguments.items[0]));
    Checkout checkout = {0};
    if (checkout_read(sample->source, "source", &checkout))
        return;
    checkout_takes(&checkout, "--use_cuda");
    touch_text(checkout.needs.cuda);
    touch_text(checkout.needs.python);
}

// Pointing the lines at files changes nothing about what the list pins.
void fuzz_dependencies(const Sample *sample) {
    Arena *arena = sample->arena;
    Strings malformed = {0};
    Dependencies before = deps_parse(arena, sample->text, &malformed);
    EACH (each, before) {
        each->redirected = each->state == DEPENDENCY_MISSING && dependency_is_for_cuda(each);
        each->path = "/cache/file";
        each->actual_sha1 = each->sha1;
    }
    Dependencies after = deps_parse(arena, deps_redirect(arena, sample->text, before), &malformed);
    REQUIRE(after.count == before.count);
    for (size_t i = 0; i < before.count; i++)
        REQUIRE(str_equal(after.items[i].url, before.items[i].url));
}

void fuzz_manifest(const Sample *sample) {
    Offers offers = {0};
    const BundleKind *kind = bundle_kind_named(sample->arguments.items[0]);
    if (manifest_read(sample->arena, sample->text, kind, "9.1.0", "linux-x86_64", &offers))
        return;
    EACH (offer, offers) {
        EACH (archive, offer->archives)
            REQUIRE(stays_inside(sample->arena, archive->address) && archive->size);
    }
}

void fuzz_listing(const Sample *sample) {
    Strings labels = manifest_labels(sample->arena, sample->text);
    EACH (label, labels)
        REQUIRE(!strchr(manifest_name(sample->arena, *label), '/'));
}

// A line is a name, or NAME>TARGET for a link. They are admitted as unpack.c admits them.
// With an argument, the archive is wanted for Windows.
void fuzz_members(const Sample *sample) {
    Arena *arena = sample->arena;
    Members members = {0};
    Strings lines = str_words(arena, sample->text, "\n");
    EACH (line, lines) {
        const char *name = str_until(arena, *line, ">"), *link = str_after(*line, ">");
        if (member_path_escapes(arena, name) || (link && !*link))
            return;
        members_add(arena, &members,
                    (Member){path_normalize(arena, name), link, link ? NULL : name});
    }
    if (members_find_escape(arena, &members))
        return;
    Contents contents = layout_survey(arena, &members, sample->arguments.count > 0);
    EACH (variant, contents.variants) {
        Items items = {0};
        if (layout_items(arena, &members, contents.kind, variant, &items))
            continue;
        EACH (item, items) {
            REQUIRE(stays_inside(arena, item->path));
            if (!item->link)
                continue;
            const char *text = link_text_between(arena, item->path, item->link);
            REQUIRE(stays_inside(arena, path_join(arena, path_parent(arena, item->path), text)));
        }
    }
}
