#include "replay/intruders.h"

#include "base/path.h"
#include "catalog/family_packages.h"
#include "components/files.h"

static bool is_wheel_for(Arena *arena, const Package *package, int cuda_major) {
    return str_starts(package->name, "nvidia-") &&
           str_ends(package->name, str_format(arena, "-cu%d", cuda_major));
}

// NVIDIA's wheels for that CUDA that no other package asks for, directly or through one of them.
static Packages unneeded_wheels(const Survey *survey, const Package *intruder, int cuda_major) {
    Arena *arena = survey->arena;
    Packages askers = {0}, unneeded = {0};
    Map needed = {0};
    EACH (package, survey->python->packages) {
        if (*package != intruder && !is_wheel_for(arena, *package, cuda_major))
            PUSH(arena, askers, *package);
    }
    for (size_t i = 0; i < askers.count; i++) {
        PackageRequirements requirements = package_requirements(survey->source, askers.items[i]);
        EACH (requirement, requirements) {
            const Holding *wheel = map_get(&survey->files->by_package, requirement->name);
            if (wheel && map_add(arena, &needed, requirement->name) &&
                is_wheel_for(arena, wheel->package, cuda_major))
                PUSH(arena, askers, wheel->package);
        }
    }
    EACH (package, survey->python->packages) {
        if (!map_get(&needed, intruder->name) && !map_get(&needed, (*package)->name) &&
            (*package == intruder || is_wheel_for(arena, *package, cuda_major)))
            PUSH(arena, unneeded, *package);
    }
    return unneeded;
}

static Packages sharers_of(const Survey *survey, Packages removed) {
    Packages sharers = {0};
    EACH (package, removed) {
        const Holding *holding = map_get(&survey->files->by_package, (*package)->name);
        for (size_t i = 0; holding && i < holding->files.count; i++) {
            const CompiledFile *rival = holding->files.items[i]->rival;
            const Package *other = rival && rival->holding ? rival->holding->package : NULL;
            if (other && !package_named(removed, other->name) &&
                !package_named(sharers, other->name))
                PUSH(survey->arena, sharers, other);
        }
    }
    return sharers;
}

static void examine(Survey *survey, Trace *trace, const Library *library, bool is_missed) {
    Arena *arena = survey->arena;
    const Package *owner = library->owner;
    int cuda = trace->cuda.part[0];
    if (!owner || owner->manager != MANAGER_PIP || !library->family || !library->family->pip ||
        !library->cuda_major || library->cuda_major == cuda)
        return;
    const Holding *wanted =
        map_get(&survey->files->by_package, family_pip_package(arena, library->family, cuda));
    if (!wanted || wanted->package == owner)
        return;
    Intruder intruder = {library, wanted->package};
    EACH (file, wanted->files) {
        intruder.overwrote |= file_overwriter(survey, *file) == owner;
        is_missed |= str_equal(path_name((*file)->path), path_name(library->path));
    }
    if (!is_missed) // under two names, both copies load
        return;
    EACH (known, trace->intruders) {
        if (known->library->owner == owner)
            return;
        if (package_named(known->unneeded, owner->name))
            intruder.unneeded = known->unneeded;
    }
    if (!intruder.unneeded.count)
        intruder.unneeded = unneeded_wheels(survey, owner, library->cuda_major);
    intruder.damaged = sharers_of(survey, intruder.unneeded);
    if (intruder.overwrote || intruder.unneeded.count)
        PUSH(arena, trace->intruders, intruder);
}

void find_intruders(Survey *survey, Trace *trace) {
    if (!trace->cuda.count)
        return;
    file_index(survey);
    EACH (used, trace->libraries) {
        if (used->library)
            examine(survey, trace, used->library, false);
    }
    // Its base may have loaded the other CUDA's copy of a library that it now misses.
    EACH (base, trace->bases) {
        EACH (used, base->trace->libraries) {
            EACH (fault, trace->faults) {
                if (used->library && fault->name && family_of(fault->name) == used->library->family)
                    examine(survey, trace, used->library, true);
            }
        }
    }
}
