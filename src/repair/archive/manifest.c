#include "repair/archive/manifest.h"

#include "repair/archive/members.h"
#include "text/text.h"

#include <jansson.h>
#include <stdlib.h>

enum { SHA256_DIGITS = 64, MOST_SIZE_DIGITS = 15 };

static const char DIGITS[] = "0123456789";
static const char PATH_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-/";

static int newest_first(const void *a, const void *b) {
    return version_compare(version_parse(*(const char *const *)b),
                           version_parse(*(const char *const *)a));
}

Strings manifest_labels(Arena *arena, const char *listing) {
    Strings labels = {0};
    while ((listing = str_after(listing, "redistrib_"))) {
        size_t length = strspn(listing, "0123456789.");
        if (length > 1 && str_starts(listing + length - 1, ".json") && listing[length + 4] != '.')
            strings_add(arena, &labels, str_slice(arena, listing, length - 1));
    }
    if (labels.count)
        qsort(labels.items, labels.count, sizeof *labels.items, newest_first);
    return labels;
}

const char *manifest_name(Arena *arena, const char *label) {
    return str_format(arena, "redistrib_%s.json", label);
}

static const char *string_at(Arena *arena, const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return str_trim(arena, text ? text : "");
}

static bool consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}

// Returns the name of the field that is wrong, or NULL.
static const char *read_archive(Arena *arena, const json_t *leaf, Download *archive) {
    const json_t *number = json_object_get(leaf, "size");
    const char *size = json_is_integer(number) ? str_number(arena, json_integer_value(number))
                                               : string_at(arena, leaf, "size");
    *archive =
        (Download){string_at(arena, leaf, "relative_path"), NULL,
                   str_lower(arena, string_at(arena, leaf, "sha256")), strtoull(size, NULL, 10)};
    if (!consists_of(archive->address, PATH_CHARACTERS) ||
        member_path_escapes(arena, archive->address))
        return "relative_path";
    if (strlen(archive->sha256) != SHA256_DIGITS ||
        !consists_of(archive->sha256, "0123456789abcdef"))
        return "sha256";
    return consists_of(size, DIGITS) && strlen(size) <= MOST_SIZE_DIGITS && archive->size ? NULL
                                                                                          : "size";
}

static const char *add_archive(Arena *arena, const json_t *leaf, Offer offer, Offers *offers) {
    Download archive;
    const char *field = read_archive(arena, leaf, &archive);
    if (field)
        return field;
    if (!offer.cuda_major)
        offer.cuda_major = version_parse(str_after(archive.address, "_cuda")).part[0];
    EACH (known, *offers) {
        if (known->cuda_major != offer.cuda_major)
            continue;
        // An archive may be listed both by itself and under its CUDA.
        if (!str_equal(known->archives.items[0].address, archive.address))
            PUSH(arena, known->archives, archive);
        return NULL;
    }
    PUSH(arena, offer.archives, archive);
    PUSH(arena, *offers, offer);
    return NULL;
}

// An archive lies right under the platform, or under cuda11, cuda12 and so on, or both.
static const char *read_platform(Arena *arena, json_t *platform, Offer offer, Offers *offers) {
    bool variants = false;
    const char *key, *field = NULL;
    json_t *leaf;
    json_object_foreach(platform, key, leaf) {
        if (field || !str_starts(key, "cuda"))
            continue;
        Offer variant = {offer.version, version_parse(str_after(key, "cuda")).part[0]};
        field = add_archive(arena, leaf, variant, offers);
        variants = true;
    }
    return variants || !platform ? field : add_archive(arena, platform, offer, offers);
}

static int newest_cuda_first(const void *a, const void *b) {
    return ((const Offer *)b)->cuda_major - ((const Offer *)a)->cuda_major;
}

const char *manifest_read(Arena *arena, const char *text, const BundleKind *kind, const char *label,
                          const char *platform, Offers *offers) {
    json_error_t problem;
    json_t *root = json_loads(text, 0, &problem);
    if (!root)
        return SAY(arena, MSG_MANIFEST_SYNTAX, str_number(arena, problem.line), problem.text);
    const char *error = NULL;
    bool toolkit = kind->product == PRODUCT_TOOLKIT;
    Strings names = str_words(arena, kind->components, " ");
    for (size_t i = 0; !error && i < names.count; i++) {
        json_t *component = json_object_get(root, names.items[i]);
        Offer offer = {version_parse(toolkit ? label : string_at(arena, component, "version"))};
        offer.version = offer.version.count ? offer.version : version_parse(label);
        offer.cuda_major = toolkit ? offer.version.part[0] : 0;
        const char *field =
            read_platform(arena, json_object_get(component, platform), offer, offers);
        error = field ? SAY(arena, MSG_MANIFEST_FIELD, field, names.items[i]) : NULL;
    }
    json_decref(root);
    if (offers->count)
        qsort(offers->items, offers->count, sizeof *offers->items, newest_cuda_first);
    return error;
}
