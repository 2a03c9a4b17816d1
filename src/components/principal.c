#include "components/principal.h"

#include "base/path.h"
#include "components/discover.h"

#include <string.h>

// How the code that runs at the import comes by a file.
typedef enum { MENTION_NONE, MENTION_NAMED, MENTION_IMPORTED } Mention;

typedef struct {
    CompiledFile *file;
    Mention mention;
    bool has_kernels, uses_gpu, for_this_python;
    int depth;
    uint64_t weight; // with the package's own libraries that it links
} Candidate;

typedef LIST(Candidate) Candidates;

static Map mentions_by_import(Arena *arena, const Startup *startup) {
    static const Mention SURE = MENTION_IMPORTED, UNSURE = MENTION_NAMED;
    Map mentions = {0};
    EACH (import, startup->imports) {
        if (import->file)
            map_put(arena, &mentions, import->file->path,
                    (void *)(import->certainty == IMPORT_CERTAIN ? &SURE : &UNSURE));
    }
    return mentions;
}

static Candidate describe(Survey *survey, const Startup *startup, const Map *imported,
                          CompiledFile *file) {
    Arena *arena = survey->arena;
    const Mention *mention = map_get(imported, file->path);
    // A file that cannot be read may be the very one.
    bool unreadable = file->state != FILE_SOUND;
    Candidate candidate = {file, .has_kernels = file->gpu_bytes || unreadable,
                           .uses_gpu = file_uses_gpu(survey, file) || unreadable,
                           .weight = unreadable ? file->recorded_size : file->size};
    candidate.mention = mention                                                  ? *mention
                        : map_get(&startup->named, file_stem(arena, file->path)) ? MENTION_NAMED
                                                                                 : MENTION_NONE;
    const char *tag = strstr(path_name(file->path), survey->windows ? ".cp3" : ".cpython-");
    candidate.for_this_python = !tag || python_can_import(arena, survey->python, tag);
    for (const char *c = file->path; (c = strchr(c, '/')); c++)
        candidate.depth++;
    EACH (name, file->needed) {
        CompiledFile *linked = file_named(survey, file->holding, *name);
        if (!linked || is_cuda_library(arena, *name) ||
            component_of_library(survey, file->holding, *name))
            continue;
        candidate.has_kernels |= file_inspect(survey, linked)->gpu_bytes > 0;
        candidate.weight += linked->holding == file->holding ? linked->size : 0;
    }
    return candidate;
}

// Libraries that only its other files link, and NVIDIA's that it carries, are no candidates.
static Candidates candidates_of(Survey *survey, const Component *component) {
    Arena *arena = survey->arena;
    const Startup *startup = component_startup(survey, component);
    Map imported = mentions_by_import(arena, startup), linked = {0};
    EACH (holding, component->holdings) {
        EACH (file, (*holding)->files) {
            EACH (name, file_inspect(survey, *file)->needed)
                map_add(arena, &linked, file_stem(arena, *name));
        }
    }
    Candidates candidates = {0};
    EACH (holding, component->holdings) {
        EACH (entry, (*holding)->files) {
            CompiledFile *file = *entry;
            if (file->state == FILE_NO_LIBRARY || is_cuda_library(arena, path_name(file->path)) ||
                str_ends(path_parent(arena, file->path), ".libs"))
                continue;
            Candidate candidate = describe(survey, startup, &imported, file);
            if (candidate.mention || !map_get(&linked, file_stem(arena, file->path)))
                PUSH(arena, candidates, candidate);
        }
    }
    return candidates;
}

// As torch names its own compiled module, and its add-ons theirs.
static bool has_usual_name(const Candidate *candidate) {
    return str_starts(path_name(candidate->file->path), "_C.");
}

static bool outranks(const Candidate *a, const Candidate *b) {
    const int differences[] = {a->for_this_python - b->for_this_python,
                               (a->has_kernels && a->mention) - (b->has_kernels && b->mention),
                               a->has_kernels - b->has_kernels,
                               (a->mention != 0) - (b->mention != 0),
                               a->uses_gpu - b->uses_gpu,
                               (int)a->mention - (int)b->mention,
                               file_is_module(a->file) - file_is_module(b->file),
                               has_usual_name(a) - has_usual_name(b),
                               b->depth - a->depth};
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i])
            return differences[i] > 0;
    }
    return a->weight > b->weight;
}

// Builds of one file for several CUDAs, GPUs or processors differ only in such parts of their
// paths.
static const char *variant_key(Arena *arena, const CompiledFile *file) {
    static const char *const VARIANTS[] = {"cu", "avx", "sse", "spr", "sve", "noavx"};
    const char *stem =
        path_join(arena, path_parent(arena, file->path), file_stem(arena, file->path));
    Strings words = str_words(arena, stem, "0123456789_-/"), kept = {0};
    EACH (word, words) {
        bool variant = false;
        for (size_t i = 0; i < COUNT_OF(VARIANTS); i++)
            variant |= str_equal(*word, VARIANTS[i]);
        if (!variant)
            PUSH(arena, kept, *word);
    }
    return strings_join(arena, kept, " ");
}

// Its import never mentions the file, and there is a larger one that has nothing to do with a GPU.
static bool is_side_line(Survey *survey, Candidates candidates, const Candidate *principal) {
    EACH (other, candidates) {
        if (!principal->mention && other->mention && other->weight > principal->weight &&
            !file_matters(survey, other->file))
            return true;
    }
    return false;
}

// It also has the same file for another kind of GPU interface, and picks one that loads.
static bool has_other_back_end(Arena *arena, Candidates candidates, const Candidate *principal) {
    Strings back_ends = str_words(arena, "vulkan kompute opencl", " ");
    const char *name = path_name(principal->file->path);
    if (principal->mention == MENTION_IMPORTED || !str_contains(name, "cuda"))
        return false;
    EACH (back_end, back_ends) {
        const char *twin = str_replace(arena, name, "cuda", *back_end);
        EACH (other, candidates) {
            if (str_equal(path_name(other->file->path), twin))
                return true;
        }
    }
    return false;
}

static const Candidate *best_of(Candidates candidates) {
    const Candidate *best = NULL;
    EACH (candidate, candidates)
        best = !best || outranks(candidate, best) ? candidate : best;
    return best;
}

// The module that its import loads, where the GPU's files lie apart and go unmentioned; or NULL.
static const Candidate *core_beside_extras(const Component *component, Candidates candidates,
                                           const Candidate *best) {
    const Candidate *core = NULL;
    if (best->mention || path_within(best->file->path, component->folder))
        return NULL;
    EACH (candidate, candidates) {
        if (candidate->mention == MENTION_IMPORTED && (!core || candidate->weight > core->weight))
            core = candidate;
    }
    return core;
}

static void add_others(Arena *arena, Roles *roles, Candidates relevant, const Candidate *best) {
    const char *principal =
        best->mention == MENTION_IMPORTED ? NULL : variant_key(arena, best->file);
    Map groups = {0};
    EACH (candidate, relevant) {
        const char *key = variant_key(arena, candidate->file);
        if (candidate->file == best->file || !candidate->for_this_python)
            continue;
        if (str_equal(key, principal)) {
            PUSH(arena, roles->principal, candidate->file);
            continue;
        }
        OptionalPart *part = map_get(&groups, key);
        if (!part) {
            map_put(arena, &groups, key, part = NEW(arena, OptionalPart));
            PUSH(arena, roles->optional, part);
        }
        PUSH(arena, part->alternatives, candidate->file);
        part->named |= candidate->mention != MENTION_NONE;
    }
}

Roles component_roles(Survey *survey, const Component *component) {
    Arena *arena = survey->arena;
    Candidates candidates = candidates_of(survey, component), relevant = {0};
    Roles roles = {0};
    EACH (candidate, candidates) {
        if (candidate->uses_gpu || file_matters(survey, candidate->file))
            PUSH(arena, relevant, *candidate);
        roles.uses_gpu |= candidate->uses_gpu || candidate->file->holding->says_cuda;
    }
    const Candidate *best = best_of(relevant);
    if (!best)
        return roles;
    const Candidate *core = core_beside_extras(component, candidates, best);
    if (core && name_says_cuda(arena, core->file->holding->package))
        best = core;
    else
        roles.is_plug_in = core || is_side_line(survey, candidates, best) ||
                           has_other_back_end(arena, candidates, best);
    PUSH(arena, roles.principal, best->file);
    add_others(arena, &roles, relevant, best);
    return roles;
}

static bool has_lost(const Survey *survey, const Package *package, const char *path) {
    PackageFiles files = package_files(survey->source, package, path_name(path));
    EACH (file, files) {
        if (str_equal(file->path, path))
            return file->size != source_info(survey->source, path).size;
    }
    return false;
}

const Package *component_overwriter(Survey *survey, const Component *component) {
    const char *start = path_join(survey->arena, component->folder, "__init__.py");
    EACH (holding, component->holdings) {
        EACH (file, (*holding)->files) {
            const Package *writer = file_overwriter(survey, *file);
            if (writer && path_within((*file)->path, component->folder))
                return writer;
        }
    }
    // A build for the CPU may give its compiled files other names, and overwrite only the code.
    const char *module = path_name(component->folder);
    EACH (other, file_index(survey)->holdings) {
        const Package *package = (*other)->package;
        if ((*other)->files.count && !(*other)->component && package &&
            strings_contain((*other)->tops, module) && component->packages.count &&
            package_wrote(survey->source, package, start) &&
            has_lost(survey, component->packages.items[0], start))
            return package;
    }
    return NULL;
}
