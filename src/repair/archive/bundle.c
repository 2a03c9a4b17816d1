#include "repair/archive/bundle.h"

#include "base/path.h"
#include "catalog/releases.h"
#include "machine/jetson.h"
#include "os/disk.h"
#include "os/output.h"

// How NVIDIA's folder and file names give the CUDA: _cuda12-archive, nvidia_cudnn_cu12-9.1,
// .cuda-11.0.cudnn8.0 and cudnn-11.0-linux.
static const char *const CUDA_MARKS[] = {"_cuda", "_cu", "cuda-", "cudnn-"};

static Version cuda_in_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(CUDA_MARKS); i++) {
        for (const char *rest = name; (rest = str_after(rest, CUDA_MARKS[i]));) {
            Version version = version_parse(rest);
            bool own_version = str_equal(CUDA_MARKS[i], "cudnn-") && version.count != 2;
            if (version.part[0] >= OLDEST_CUDA && !own_version)
                return version;
        }
    }
    return (Version){0};
}

// The first version in these names that goes on from `known`.
static Version version_in_names(Arena *arena, Strings names, Version known) {
    EACH (name, names) {
        Strings words = str_words(arena, *name, "-_v");
        EACH (word, words) {
            Version version = version_parse(*word);
            if (version.count >= 3 && !version_compare(version_head(version, known.count), known))
                return version;
        }
    }
    return known;
}

// The higher the better: lib/11.0 is for that release alone, and lib/11 for the rest of CUDA 11.
static int variant_rank(const Destination *destination, const BundleKind *kind,
                        const Variant *variant) {
    Version cuda = variant->cuda;
    Release release = release_of(destination->survey->arena, kind, (Version){0}, cuda.part[0]);
    Consumers deciders = fit_deciders(destination, kind);
    bool exact = false;
    EACH (consumer, deciders)
        exact |= cuda.count == 2 && consumer->cuda.count >= 2 &&
                 !version_compare(version_head(consumer->cuda, 2), cuda);
    bool fits = !fit_release(destination, &release);
    return fits * 1000 + cuda.part[0] % 100 * 4 + exact * 2 + (cuda.count == 1);
}

static const Variant *choose_variant(const Destination *destination, const Contents *contents) {
    const Variant *best = contents->variants.items;
    EACH (variant, contents->variants) {
        if (variant_rank(destination, contents->kind, variant) >
            variant_rank(destination, contents->kind, best))
            best = variant;
    }
    return best;
}

static bool is_shared_library(Arena *arena, const Item *item) {
    if (is_dll_name(item->path))
        return str_starts(item->path, "bin/");
    const char *ending = str_after(item->path, ".so");
    return str_starts(item->path, "lib/lib") && str_equal(path_parent(arena, item->path), "lib") &&
           ending && !ending[strspn(ending, ".0123456789")];
}

// Gives the items their names below `tree`, where the libraries can be described as installed ones.
static const char *build_tree(Arena *arena, const char *tree, Items items) {
    EACH (item, items) {
        const char *path = path_join(arena, tree, item->path), *error = NULL;
        if (item->link && str_starts(item->path, "lib/")) {
            error = output_link(arena, link_text_between(arena, item->path, item->link), path);
        } else if (item->file && !str_starts(item->path, "share/")) {
            error = disk_make_folders(arena, path_parent(arena, path));
            error = error ? error : disk_rename(arena, item->file, path);
            item->file = path;
        }
        if (error)
            return error;
    }
    return NULL;
}

// A wheel has no links. The loader needs the SONAME, and the linker the name without a version.
static void add_missing_links(Arena *arena, Items *items, const char *path, const char *soname) {
    if (!soname || is_dll_name(path) || !str_starts(path_name(path), soname) ||
        !so_version(soname).count)
        return;
    const char *versioned = path_join(arena, "lib", soname);
    const char *bare = str_format(arena, "lib/%s.so", so_stem(arena, soname));
    if (!item_at(*items, versioned))
        PUSH(arena, *items, (Item){versioned, .link = path});
    if (!item_at(*items, bare))
        PUSH(arena, *items, (Item){bare, .link = versioned});
}

static const char *platform_title(const Destination *destination, const char *machine) {
    return SAY(destination->survey->arena,
               destination->survey->windows ? MSG_WINDOWS_ON : MSG_LINUX_ON, machine);
}

static Finding *refuse_platform(const Destination *destination, const Bundle *bundle,
                                const char *built_for) {
    Arena *arena = destination->survey->arena;
    const char *own = platform_title(destination, binary_machine_name(destination->machine));
    return fit_refusal(arena, CODE_PLATFORM_MISMATCH,
                       SAY(arena, MSG_UNFIT_PLATFORM, bundle->archive, built_for, own),
                       SAY(arena, MSG_FIX_UNFIT_PLATFORM, own));
}

// Reads every library. Returns the one that identifies the bundle; NULL after a fault.
static const Library *read_libraries(const Destination *destination, const BundleKind *kind,
                                     Bundle *bundle, Strings *linked, Libraries *libraries) {
    Arena *arena = destination->survey->arena;
    const Library *core = NULL;
    for (size_t i = 0, count = bundle->items.count; i < count; i++) {
        Item item = bundle->items.items[i];
        if (!item.file || !is_shared_library(arena, &item))
            continue;
        const Binary *binary = store_open(destination->survey->store, item.file);
        bool foreign = binary->defect == DEFECT_32_BIT ||
                       ((!binary->defect || binary->defect >= DEFECT_NOT_LOADABLE) &&
                        binary->machine != destination->machine);
        if (foreign) {
            const char *name =
                binary->defect == DEFECT_32_BIT ? NULL : binary_machine_name(binary->machine);
            bundle->refusal = refuse_platform(destination, bundle,
                                              name ? platform_title(destination, name)
                                                   : text_of(MSG_FOREIGN_PROCESSOR));
            return NULL;
        }
        if (binary->defect) {
            bundle->error = SAY(arena, MSG_ARCHIVE_BAD_LIBRARY, bundle->archive,
                                path_name(item.path), describe_defect(arena, binary));
            return NULL;
        }
        EACH (name, binary->needed)
            strings_add(arena, linked, *name);
        PUSH(arena, *libraries, library_describe(destination->survey, item.file));
        add_missing_links(arena, &bundle->items, item.path, binary->soname);
        if (!core && family_of(path_name(item.path)) &&
            bundle_kind_of_library(arena, binary->soname) == kind)
            core = library_describe(destination->survey, item.file);
    }
    if (!core)
        bundle->error = SAY(arena, MSG_ARCHIVE_UNKNOWN, bundle->archive);
    return core;
}

// Libraries that link CUDA statically still show its release in their PTX.
static int cuda_major_of_code(const Destination *destination, Items items) {
    Arena *arena = destination->survey->arena;
    EACH (item, items) {
        const Binary *binary = item->file && is_shared_library(arena, item)
                                   ? store_sound(destination->survey->store, item->file)
                                   : NULL;
        GpuCode code =
            binary ? fatbin_baseline(arena, &binary->file, binary_gpu_code(binary)) : (GpuCode){0};
        EACH (target, code.targets) {
            if (target->ptx && driver_for_ptx(target->ptx_isa))
                return cuda_of_driver(version_parse(driver_for_ptx(target->ptx_isa))).part[0];
        }
    }
    return 0;
}

// Jetsons and Arm servers have builds of their own, which differ mostly in their names.
static Finding *refuse_other_arm(const Destination *destination, const Contents *contents,
                                 const Bundle *bundle, const Library *core) {
    static const Message KINDS[] = {[ARM_SERVER] = MSG_ARM_SERVERS, [ARM_JETSON] = MSG_ARM_JETSONS};
    Arena *arena = destination->survey->arena;
    ArmKind machine = arm_kind_of_host(destination->host), build = arm_kind_of_library(core);
    EACH (name, contents->tops)
        build = build ? build : arm_kind_of_archive(*name);
    build = build ? build : arm_kind_of_archive(path_name(bundle->archive));
    if (destination->machine != ELF_AARCH64 || !machine || !build || machine == build)
        return NULL;
    const char *own = text_of(KINDS[machine]);
    return fit_refusal(arena, CODE_PLATFORM_MISMATCH,
                       SAY(arena, MSG_UNFIT_ARM, bundle->archive, text_of(KINDS[build]), own),
                       SAY(arena, MSG_FIX_UNFIT_PLATFORM, own));
}

// The libraries decide. Names count only for what those do not tell, and the archive's own last.
static void identify(const Destination *destination, const Contents *contents,
                     const Variant *variant, Bundle *bundle) {
    Arena *arena = destination->survey->arena;
    Strings linked = {0};
    Libraries libraries = {0};
    const Library *core = read_libraries(destination, contents->kind, bundle, &linked, &libraries);
    if (!core)
        return;
    int cuda = core->cuda_major;
    EACH (soname, linked)
        cuda = cuda ? cuda : cuda_major_of_soname(*soname);
    cuda = cuda ? cuda : variant->cuda.part[0];
    EACH (name, contents->tops)
        cuda = cuda ? cuda : cuda_in_name(*name).part[0];
    if (!cuda && contents->kind->product != PRODUCT_TOOLKIT)
        cuda = cuda_major_of_code(destination, bundle->items);
    cuda = cuda ? cuda : cuda_in_name(path_name(bundle->archive)).part[0];
    Version version = core->version;
    version = version.count < 3 ? version_in_names(arena, contents->tops, version) : version;
    version = version_head(version, 3);
    bundle->release = release_of(arena, contents->kind, version, cuda);
    bundle->release.sonames = linked;
    const char *name = contents->kind->name, *number = version_text(arena, version);
    if (contents->kind->product == PRODUCT_TOOLKIT) {
        name = so_stem(arena, path_name(core->path));
        bundle->release.title = SAY(arena, MSG_NAME_AND_VERSION, core->family->title, number);
    }
    bundle->folder_name = str_format(arena, "%s-%s", name, number);
    bundle->refusal = refuse_other_arm(destination, contents, bundle, core);
    bundle->refusal =
        bundle->refusal ? bundle->refusal : fit_release(destination, &bundle->release);
    if (!bundle->refusal)
        bundle->refusal = fit_exports(destination, &bundle->release, libraries);
    store_release_pages(destination->survey->store);
}

Bundle bundle_open(const Destination *destination, Unpacking unpacking) {
    Arena *arena = destination->survey->arena;
    Members members = {0};
    Bundle bundle = {unpacking.archive,
                     .error = unpack_archive(destination->survey->source, unpacking, &members)};
    if (bundle.error)
        return bundle;
    Contents contents = layout_survey(arena, &members, destination->survey->windows);
    if (contents.system)
        bundle.refusal = refuse_platform(destination, &bundle, contents.system);
    else if (!contents.kind)
        bundle.error = SAY(arena, MSG_ARCHIVE_UNKNOWN, bundle.archive);
    if (!contents.kind)
        return bundle;
    const Variant *variant = choose_variant(destination, &contents);
    const char *dangling = layout_items(arena, &members, contents.kind, variant, &bundle.items);
    bundle.error =
        dangling ? SAY(arena, MSG_ARCHIVE_DANGLING, bundle.archive, dangling)
                 : build_tree(arena, path_join(arena, unpacking.folder, "tree"), bundle.items);
    if (!bundle.error)
        identify(destination, &contents, variant, &bundle);
    return bundle;
}
