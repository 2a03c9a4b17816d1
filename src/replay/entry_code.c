#include "replay/entry_code.h"

#include "base/path.h"
#include "components/discover.h"
#include "replay/default_reading.h"
#include "replay/nvidia.h"
#include "replay/pathfinder.h"
#include "replay/supply.h"

// The loaded files that `object` leads to, short of NVIDIA's and other components'.
static Objects own_objects(Replay *replay, Object *object) {
    Objects objects = {0};
    Map seen = {0};
    const Component *component = replay->trace->component;
    const Holding *holding = component->holdings.count ? component->holdings.items[0] : NULL;
    PUSH(replay->arena, objects, object);
    for (size_t i = 0; i < objects.count; i++) {
        Requests needs = objects.items[i]->needs;
        EACH (need, needs) {
            const char *name = (*need)->name;
            if (!(*need)->object || !(*need)->object->binary ||
                !map_add(replay->arena, &seen, name) || is_cuda_library(replay->arena, name))
                continue;
            const Component *other = component_of_library(replay->survey, holding, name);
            if (!other || other == component)
                PUSH(replay->arena, objects, (*need)->object);
        }
    }
    return objects;
}

// The name by which they link one of NVIDIA's libraries with this stem, or any where it is NULL.
static const char *linked_name(Replay *replay, Objects objects, const char *stem) {
    EACH (object, objects) {
        EACH (name, (*object)->binary->needed) {
            if (stem ? so_has_stem(*name, stem) : is_cuda_library(replay->arena, *name))
                return *name;
        }
    }
    return NULL;
}

// Of its own package, where any of those has kernels.
static Object *with_most_kernels(const Replay *replay, Objects objects) {
    Arena *arena = replay->arena;
    Object *best = NULL;
    uint64_t most = 0;
    bool best_is_own = false;
    EACH (object, objects) {
        const Binary *binary = (*object)->binary;
        const CompiledFile *file =
            map_get(&file_index(replay->survey)->by_path, path_normalize(arena, (*object)->path));
        bool own = object == objects.items ||
                   (file && file->holding && file->holding->component == replay->trace->component);
        uint64_t size = fatbin_without_link_stub(&binary->file, binary_gpu_code(binary)).size;
        if (size && (own == best_is_own ? size > most : own)) {
            best_is_own = own;
            best = *object;
            most = size;
        }
    }
    return best;
}

static bool links_more_kernels(const Replay *replay, Objects objects, const Object *holder) {
    bool links = false;
    EACH (object, objects)
        links |= *object != holder && binary_gpu_code((*object)->binary).size;
    EACH (base, replay->trace->bases)
        links |= base->tie == TIE_LINKED && base->trace->any_code_may_serve &&
                 base->trace->code.targets.count;
    return links;
}

void entry_read_code(Replay *replay) {
    Trace *trace = replay->trace;
    Objects objects = own_objects(replay, trace->entry);
    const Object *kernels = with_most_kernels(replay, objects);
    if (kernels)
        replay_gpu_code(replay, kernels->path);
    EACH (object, objects) {
        EACH (name, (*object)->binary->needed) {
            int major = cuda_major_of_soname(name_without_hash(replay->arena, *name));
            if (major && !trace->cuda.count)
                trace->cuda = (Version){{major}, 1};
        }
    }
    replay_infer_cuda_from_code(replay, kernels);
    trace->any_code_may_serve = true;
    // A few kernels for exact GPUs, beside a library that has the ordinary ones.
    bool all_special = trace->code.targets.count;
    EACH (target, trace->code.targets)
        all_special &= target->variant != 0;
    if (all_special && links_more_kernels(replay, objects, kernels))
        trace->code = (GpuCode){0};
}

// It picks among them by the GPU and the driver, so any one that loads will do.
void entry_add_alternatives(Replay *replay, CompiledFiles alternatives) {
    Trace *trace = replay->trace;
    GpuCode all = {.zstd = trace->code.zstd};
    const char *file = trace->code_file;
    Version cuda = trace->cuda;
    EACH (alternative, alternatives) {
        if (!(*alternative)->gpu_bytes || supply_attempt(replay, (*alternative)->path))
            continue;
        replay_gpu_code(replay, (*alternative)->path);
        EACH (target, trace->code.targets)
            PUSH(replay->arena, all.targets, *target);
        cuda = version_compare(trace->cuda, cuda) < 0 ? trace->cuda : cuda;
    }
    if (all.targets.count)
        trace->code = all;
    trace->code_file = file ? file : trace->code_file;
    trace->cuda = cuda;
}

// Bindings that are named after one of NVIDIA's libraries open it through cuda-pathfinder.
static void open_bound_library(Replay *replay) {
    Arena *arena = replay->arena;
    const char *stem = str_format(arena, "lib%s", file_stem(arena, replay->trace->entry->path));
    const char *soname = pathfinder_fixed_soname(stem);
    if (soname && requirement_named(replay->trace->declared, "cuda-pathfinder") &&
        !pathfinder_load(replay, stem, FIRST_USE_FAILS))
        replay_require(replay, replay_ctypes(replay), soname, 0, FIRST_USE_FAILS);
}

static void use_entry(Replay *replay, Verdict without_gpu) {
    Trace *trace = replay->trace;
    if (!trace->entry)
        return;
    open_bound_library(replay);
    Objects objects = own_objects(replay, trace->entry);
    Object *kernels = with_most_kernels(replay, objects);
    // What only links another component leaves the GPU to that one.
    if (!kernels && !linked_name(replay, objects, NULL) && trace_has_linked_base(trace))
        return;
    Effect lost = {STAGE_DRIVER, without_gpu};
    nvidia_open_driver(replay, kernels ? kernels : trace->entry, lost, lost);
    const char *cudnn = linked_name(replay, objects, "libcudnn");
    if (cudnn)
        nvidia_use_cudnn(replay, process_find(replay->process, cudnn), (CudnnUse){FIRST_USE_FAILS});
}

void default_use(Replay *replay) {
    use_entry(replay, VERDICT_FAILS);
}

void default_use_or_fall_back(Replay *replay) {
    use_entry(replay, VERDICT_CPU_FALLBACK);
}
