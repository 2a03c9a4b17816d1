#include "repair/archive/redist.h"

#include "base/path.h"
#include "machine/jetson.h"
#include "os/disk.h"
#include "repair/archive/manifest.h"

typedef struct {
    const Destination *destination;
    Arena *arena;
    const BundleKind *kind;
    const char *requirement;
    Version wanted; // unknown for any
    const char *folder, *cache;
    bool from_cache;
    Choice choice;
} Search;

static const BundleKind *kind_in(Arena *arena, const char *requirement) {
    return bundle_kind_named(str_lower(arena, str_until(arena, requirement, "=")));
}

bool redist_knows(Arena *arena, const char *requirement) {
    const BundleKind *kind = kind_in(arena, requirement);
    return kind && kind->components;
}

// 8.9 and 8.9.7.29 agree.
static bool agree(Version a, Version b) {
    int count = a.count < b.count ? a.count : b.count;
    return version_compare(version_head(a, count), version_head(b, count)) == 0;
}

static const char *platform_of(const Destination *destination) {
    return bundle_platform(destination->survey->windows, destination->machine == ELF_AARCH64,
                           jetson_needs_own_builds(destination->host));
}

// A mirror stands for the top of NVIDIA's server, or for the one folder with the manifests.
static Strings find_labels(Search *search, const char *mirror) {
    Arena *arena = search->arena;
    const Source *source = search->destination->survey->source;
    const char *folders[] = {
        path_join(arena, path_join(arena, mirror, search->kind->name), "redist/"),
        path_join(arena, mirror, "")};
    const char *error = NULL;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        search->folder = folders[i];
        Page page = download_page(source, search->folder);
        Strings labels = manifest_labels(arena, page.text);
        search->choice.error = page.unreachable ? page.error : NULL;
        if (labels.count || page.unreachable)
            return labels;
        // A server may list nothing, and still hold the manifest that was named.
        for (int count = search->wanted.count; count >= 3; count--) {
            const char *label = version_text(arena, version_head(search->wanted, count));
            if (download_page(source, path_join(arena, search->folder, manifest_name(arena, label)))
                    .text)
                return strings_of(arena, label);
        }
        error = is_url(mirror) ? NULL : page.error;
    }
    search->choice.error = search->from_cache ? SAY(arena, MSG_NOTHING_CACHED, search->requirement)
                           : error            ? error
                                   : SAY(arena, MSG_NO_MANIFESTS, mirror, search->kind->name);
    return (Strings){0};
}

// Keeps the first reason, which is about the newest release.
static bool fits(Search *search, const Release *release) {
    Finding *refusal = fit_release(search->destination, release);
    search->choice.refusal = search->choice.refusal ? search->choice.refusal : refusal;
    return !refusal;
}

// Left to itself, the choice stays with a toolkit whose PTX the driver can compile.
static bool is_ahead_of_driver(const Search *search, Version version) {
    Version supported = search->destination->host->cuda;
    return search->kind->product == PRODUCT_TOOLKIT && search->wanted.count < 2 &&
           supported.count >= 2 && supported.part[0] == version.part[0] &&
           version.part[1] > supported.part[1];
}

static bool take_offer(Search *search, Offer offer) {
    Arena *arena = search->arena;
    Version shown = version_head(offer.version, 3);
    Release release = release_of(arena, search->kind, shown, offer.cuda_major);
    if (!agree(offer.version, search->wanted) || !fits(search, &release))
        return false;
    EACH (archive, offer.archives) {
        const char *relative = archive->address;
        archive->address = path_join(arena, search->folder, relative);
        archive->path =
            is_url(search->folder) ? path_join(arena, search->cache, relative) : archive->address;
        if (search->from_cache &&
            !source_is_file(search->destination->survey->source, archive->path))
            return false;
    }
    search->choice = (Choice){.release = release, .archives = offer.archives};
    return true;
}

// Returns whether the search is over.
static bool try_label(Search *search, const char *label) {
    Arena *arena = search->arena;
    const Destination *destination = search->destination;
    Version version = version_parse(label);
    // Most releases are ruled out by their number, without a download.
    bool toolkit = search->kind->product == PRODUCT_TOOLKIT;
    Release release = release_of(arena, search->kind, version, toolkit ? version.part[0] : 0);
    if (!agree(version, search->wanted) || !fits(search, &release))
        return false;
    const char *name = manifest_name(arena, label),
               *address = path_join(arena, search->folder, name);
    Page page = download_page(destination->survey->source, address);
    Offers offers = {0};
    const char *platform = platform_of(destination);
    const char *problem =
        page.text ? manifest_read(arena, page.text, search->kind, label, platform, &offers) : NULL;
    search->choice.error =
        problem ? SAY(arena, MSG_MANIFEST_DAMAGED, address, problem) : page.error;
    for (size_t i = 0; !search->choice.error && i < offers.count; i++) {
        if (!take_offer(search, offers.items[i]))
            continue;
        if (is_url(address)) {
            search->choice.manifest = page.text;
            search->choice.manifest_path = path_join(arena, search->cache, name);
        }
        return true;
    }
    return search->choice.error;
}

static const char *start_search(Search *search, Origin origin, const char **mirror) {
    Arena *arena = search->arena;
    const char *rest = search->requirement + strcspn(search->requirement, "=");
    if (str_starts(rest, "=="))
        search->wanted = version_parse(rest + 2);
    if (*rest && !str_equal(version_text(arena, search->wanted), rest + strspn(rest, "=")))
        return SAY(arena, MSG_BAD_REQUIREMENT, search->requirement, search->kind->name);
    *mirror = origin.mirror ? origin.mirror : bundle_server();
    if (!is_url(*mirror)) {
        *mirror += str_starts(*mirror, "file://") ? strlen("file://") : 0;
        *mirror = source_absolute(search->destination->survey->source, *mirror);
        return NULL;
    }
    search->cache = download_cache(search->destination->survey->source,
                                   search->destination->survey->variables, search->kind->name);
    search->from_cache = origin.offline;
    *mirror = origin.offline ? search->cache : *mirror;
    return search->cache ? NULL : text_of(MSG_NO_CACHE_FOLDER);
}

Choice redist_choose(const Destination *destination, Origin origin, const char *requirement) {
    Arena *arena = destination->survey->arena;
    Search search = {destination, arena, kind_in(arena, requirement), requirement};
    const char *mirror = NULL, *error = start_search(&search, origin, &mirror);
    if (error)
        return (Choice){error};
    Strings labels = find_labels(&search, mirror);
    for (int ahead = 0; ahead <= 1; ahead++) {
        EACH (label, labels) {
            if (is_ahead_of_driver(&search, version_parse(*label)) == ahead &&
                try_label(&search, *label))
                return search.choice;
        }
    }
    const char *platform = platform_of(destination);
    if (!search.choice.error && !search.choice.refusal)
        search.choice.error = search.from_cache
                                  ? SAY(arena, MSG_NOTHING_CACHED, requirement)
                                  : SAY(arena, MSG_NO_SUCH_RELEASE, requirement, platform,
                                        search.folder, text_short_list(arena, labels));
    return search.choice;
}

const char *redist_fetch(const Source *source, const Choice *choice, const Dialogue *dialogue) {
    EACH (archive, choice->archives) {
        const char *error = download_file(source, archive, dialogue);
        if (error)
            return error;
    }
    if (!choice->manifest ||
        str_equal(source_read_text(source, choice->manifest_path), choice->manifest))
        return NULL;
    const char *part = str_format(source->arena, "%s.part", choice->manifest_path);
    const char *error = disk_remove_tree(source->arena, part);
    error = error ? error : disk_write_new(source->arena, part, choice->manifest);
    return error ? error : disk_rename(source->arena, part, choice->manifest_path);
}

void redist_forget(Arena *arena, const Choice *choice) {
    if (!choice->manifest)
        return;
    disk_remove_tree(arena, choice->manifest_path);
    EACH (archive, choice->archives)
        disk_remove_tree(arena, archive->path);
}
