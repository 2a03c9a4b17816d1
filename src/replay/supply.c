#include "replay/supply.h"

#include "base/path.h"
#include "components/discover.h"
#include "components/startup.h"
#include "replay/recipe.h"

#include <string.h>

enum { DEEPEST_SUPPLY = 16, MOST_ROUNDS = 32 };

typedef LIST(const Holding *) Suppliers;

typedef struct {
    Replay *replay;
    const char *path;      // of the file that is wanted
    Holding *holding;      // may be NULL
    const Effect *failure; // what a failure does; NULL where it is not to be recorded
    Suppliers suppliers;
    Map tried;
} Supply;

// Its own packages and those that share its top folder, then all that they require. A framework
// loads its own libraries.
static Suppliers suppliers_of(Supply *supply) {
    Survey *survey = supply->replay->survey;
    Suppliers *suppliers = &supply->suppliers;
    const Component *own = supply->holding ? supply->holding->component : NULL;
    if (suppliers->count || !supply->holding)
        return *suppliers;
    Map seen = {0};
    PUSH(survey->arena, *suppliers, supply->holding);
    for (size_t i = 0; own && i < own->holdings.count; i++)
        PUSH(survey->arena, *suppliers, own->holdings.items[i]);
    const char *site = supply->holding->site;
    const char *top = path_within(supply->path, site)
                          ? str_until(survey->arena, supply->path + strlen(site) + 1, "/")
                          : NULL;
    EACH (other, survey->files->holdings) {
        if (!str_equal(top, "nvidia") && strings_contain((*other)->tops, top))
            PUSH(survey->arena, *suppliers, *other);
    }
    for (size_t i = 0; i < suppliers->count; i++) {
        PackageRequirements requirements =
            package_requirements(survey->source, suppliers->items[i]->package);
        EACH (requirement, requirements) {
            const Holding *other = map_get(&survey->files->by_package, requirement->name);
            bool loads_itself =
                other && other->component && other->component->recipe->lends_libraries;
            if (other && !loads_itself && map_add(survey->arena, &seen, requirement->name))
                PUSH(survey->arena, *suppliers, other);
        }
    }
    return *suppliers;
}

static const Startup *startup_of(const Supply *supply) {
    const Component *own = supply->holding ? supply->holding->component : NULL;
    return component_startup(supply->replay->survey, own ? own : supply->replay->trace->component);
}

// A package that needs its own or a requirement's library could work for nobody unless it loaded
// that first. Many leave NVIDIA's wheels to the user, so for those its code must show the means.
static const CompiledFile *supplied_library(Supply *supply, const char *name) {
    CompiledFile *first = file_named(supply->replay->survey, supply->holding, name);
    if (!first || !first->holding || first->holding == supply->holding)
        return first && first->holding ? first : NULL;
    const Startup *startup = startup_of(supply);
    if (family_of(name) && (startup->searches_wheels || !startup->opens_libraries))
        return startup->searches_wheels ? first : NULL;
    Suppliers suppliers = suppliers_of(supply);
    for (const CompiledFile *file = first; file; file = file->namesake) {
        EACH (supplier, suppliers) {
            if (file->holding == *supplier)
                return file;
        }
    }
    return NULL;
}

// A library that it does not link, and opens with RTLD_GLOBAL.
static const CompiledFile *supplied_symbol(Supply *supply, const Problem *problem) {
    Survey *survey = supply->replay->survey;
    Suppliers suppliers = problem->version ? (Suppliers){0} : suppliers_of(supply);
    EACH (supplier, suppliers) {
        if (*supplier != supply->holding && !(*supplier)->component)
            continue;
        EACH (file, (*supplier)->files) {
            const Binary *binary = store_sound(survey->store, (*file)->path);
            if (binary && !binary->pe && elf_defines(binary, problem->symbol))
                return *file;
        }
    }
    return NULL;
}

static const CompiledFile *supplier_for(Supply *supply, const Load *load) {
    EACH (problem, load->problems) {
        const CompiledFile *file = NULL;
        if (problem->kind == PROBLEM_NOT_FOUND && !strchr(problem->request->name, '/'))
            file = supplied_library(supply, problem->request->name);
        else if (problem->kind == PROBLEM_SYMBOL_MISSING)
            file = supplied_symbol(supply, problem);
        if (file && map_add(supply->replay->arena, &supply->tried, file->path))
            return file;
        if (problem->kind == PROBLEM_SYMBOL_MISSING)
            break;
    }
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_SUPPLY deep
static const Load *open_supplied(Supply *supply, const char *path, int depth) {
    Replay *replay = supply->replay;
    int flags = depth ? OPEN_GLOBAL : 0;
    const Load *load = replay_open_file(replay, path, flags);
    for (int round = 0; !load->succeeds && depth < DEEPEST_SUPPLY && round < MOST_ROUNDS; round++) {
        const CompiledFile *first = supplier_for(supply, load);
        if (!first)
            break;
        open_supplied(supply, first->path, depth + 1);
        load = replay_open_file(replay, path, flags);
    }
    if (!load->succeeds && supply->failure)
        load = replay_open_file(replay, path, flags | OPEN_KEEP);
    if (load->succeeds || supply->failure)
        replay_record(replay, load, supply->failure ? *supply->failure : FIRST_USE_FAILS);
    return load;
}

static void import_linked_bases(Replay *replay, CompiledFile *wanted) {
    Survey *survey = replay->survey;
    CompiledFiles files = {0};
    Map seen = {0};
    PUSH(replay->arena, files, wanted);
    for (size_t i = 0; i < files.count; i++) {
        const CompiledFile *file = file_inspect(survey, files.items[i]);
        EACH (name, file->needed) {
            if (!map_add(replay->arena, &seen, *name))
                continue;
            const Component *base = component_of_library(survey, wanted->holding, *name);
            CompiledFile *linked = base ? NULL : file_named(survey, wanted->holding, *name);
            if (base)
                replay_import_base(replay, base, TIE_LINKED);
            else if (linked && linked->holding == wanted->holding)
                PUSH(replay->arena, files, linked);
        }
    }
}

static const Load *open_as_meant(Replay *replay, const char *path, const Effect *failure) {
    CompiledFile *file = map_get(&file_index(replay->survey)->by_path, path);
    file = file ? file : arena_copy(replay->arena, &(CompiledFile){path}, sizeof *file);
    import_linked_bases(replay, file);
    return open_supplied(&(Supply){replay, path, file->holding, failure}, path, 0);
}

Object *supply_require(Replay *replay, const char *path, Effect effect) {
    return load_result(open_as_meant(replay, path, &effect));
}

size_t supply_attempt(Replay *replay, const char *path) {
    const Load *load = open_as_meant(replay, path, NULL);
    return load->succeeds ? 0 : load->problems.count;
}
