#include "replay/default_reading.h"

#include "base/path.h"
#include "components/discover.h"
#include "components/principal.h"
#include "finding/commands.h"
#include "replay/nvidia.h"
#include "replay/supply.h"
#include "source/settings.h"

#define LOAD_FAILS ((Effect){STAGE_LOAD, VERDICT_FAILS})

static bool links_library_of(const Component *component, const char *module, Arena *arena) {
    const char *library = str_format(arena, "lib%s", module);
    EACH (holding, component->holdings) {
        EACH (file, (*holding)->files) {
            EACH (name, (*file)->needed) {
                if (str_equal(str_until(arena, *name, "._"), is_dll_name(*name) ? module : library))
                    return true;
            }
        }
    }
    return false;
}

// Its libraries would all be missing, which says less.
static bool lacks_base(Replay *replay, const char *module) {
    Arena *arena = replay->arena;
    const Survey *survey = replay->survey;
    Trace *trace = replay->trace;
    const char *name = package_normal_name(arena, module);
    const PackageRequirement *wanted = requirement_named(trace->declared, name);
    if (!links_library_of(trace->component, module, arena) ||
        python_find_path(survey->source, survey->python, module) ||
        package_named(survey->python->packages, name) ||
        python_is_standard(survey->source, survey->python, module))
        return false;
    Finding *finding = finding_add(arena, &trace->findings, CODE_PACKAGE_CONFLICT, IMPORT_FAILS,
                                   SAY(arena, MSG_BASE_ABSENT, trace->title, module));
    finding_subject(arena, finding, name);
    const char *spec = str_format(arena, "%s%s", name, wanted ? wanted->range : "");
    finding_fix_packages(arena, finding, text_of(MSG_FIX_INSTALL_BASE), survey->python,
                         (PackageChange){.specs = strings_of(arena, spec)});
    return true;
}

static bool is_intact(Replay *replay) {
    Trace *trace = replay->trace;
    const Package *own = trace->package;
    const Package *writer = component_overwriter(replay->survey, trace->component);
    if (!writer || !own)
        return true;
    if (package_named(trace->packages, writer->name)) { // another build for the GPU
        replay_set_package(replay, writer);
        replay_report_overwriting(replay, writer);
        return true;
    }
    trace->packages = (Packages){0};
    PUSH(replay->arena, trace->packages, own);
    PUSH(replay->arena, trace->packages, writer);
    trace->package = writer;
    replay_report_overwriting(replay, own);
    trace->package = own;
    return false;
}

static bool report_gone(Replay *replay, const char *path, Effect effect) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    Finding *finding = finding_add(arena, &trace->findings, CODE_PACKAGE_CONFLICT, effect,
                                   SAY(arena, MSG_FILES_LOST, trace->title, path));
    finding_subject(arena, finding, path_name(path));
    if (trace->package)
        finding_fix_reinstall(arena, finding, text_of(MSG_FIX_REINSTALL), replay->survey->python,
                              trace->package);
    return false;
}

// Installing it again would bring the same file.
static bool report_other_python(Replay *replay, const char *path) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    const char *version = version_text(arena, replay->survey->python->version);
    supply_attempt(replay, path); // so that a base which does not fit is named too
    Finding *finding = finding_add(arena, &trace->findings, CODE_PACKAGE_CONFLICT, IMPORT_FAILS,
                                   SAY(arena, MSG_EXTENSION_ABSENT, trace->title, version));
    finding_subject(arena, finding, path_name(path));
    finding_evidence(arena, finding, SAY(arena, MSG_FOR_OTHER_PYTHON, path));
    finding_fix(arena, finding, SAY(arena, MSG_FIX_BUILD_FOR_PYTHON, version), NULL);
    return false;
}

static bool import_own_module(Replay *replay, const StartupImport *import) {
    Arena *arena = replay->arena;
    const char *path = import->file->path;
    if (file_inspect(replay->survey, import->file)->state == FILE_GONE)
        return report_gone(replay, path, IMPORT_FAILS);
    if (!python_can_import(arena, replay->survey->python, path))
        return report_other_python(replay, path);
    return supply_require(replay, path, IMPORT_FAILS);
}

// Whatever uses the package has imported those, even where its own start does not.
static void import_required_frameworks(Replay *replay) {
    EACH (wanted, replay->trace->declared) {
        const Holding *holding = map_get(&replay->survey->files->by_package, wanted->name);
        if (!wanted->optional && holding && holding->component &&
            holding->component->recipe->lends_libraries)
            replay_import_base(replay, holding->component, TIE_OPTIONAL);
    }
}

bool default_import_modules(Replay *replay) {
    const Startup *startup = component_startup(replay->survey, replay->trace->component);
    if (!is_intact(replay))
        return false;
    replay->trace->refuses_other_cuda = startup->refuses_other_cuda;
    EACH (import, startup->imports) {
        bool certain = import->certainty == IMPORT_CERTAIN;
        const Component *other =
            import->file ? NULL : component_of_module(replay->survey, import->module);
        // A package of libraries only tries to load them, and the add-on asks again after torch.
        if (other && other->recipe == &DEFAULT_RECIPE)
            import_required_frameworks(replay);
        if (other && import->certainty <= IMPORT_CAUGHT)
            replay_import_base(replay, other, certain ? TIE_IMPORTED : TIE_OPTIONAL);
        else if (certain && (import->file ? !import_own_module(replay, import)
                                          : lacks_base(replay, import->module)))
            return false;
    }
    return true;
}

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

static void read_cuda(Replay *replay, Objects objects) {
    Trace *trace = replay->trace;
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

bool default_load_entry(Replay *replay, const char *path, Effect effect) {
    Trace *trace = replay->trace;
    trace->entry = supply_require(replay, path, effect);
    if (trace->entry)
        read_cuda(replay, own_objects(replay, trace->entry));
    return trace->entry;
}

bool default_load_library(Replay *replay, const char *path, const char *name) {
    Arena *arena = replay->arena;
    Trace *trace = replay->trace;
    if (path)
        return default_load_entry(replay, path, IMPORT_FAILS);
    Finding *finding = finding_add(arena, &trace->findings, CODE_PACKAGE_CONFLICT, IMPORT_FAILS,
                                   SAY(arena, MSG_HAS_NO_FILE, trace->title, name));
    finding_subject(arena, finding, name);
    if (trace->package)
        finding_fix_reinstall(arena, finding, text_of(MSG_FIX_REINSTALL), replay->survey->python,
                              trace->package);
    return false;
}

// The first that loads, or else the one that comes nearest.
static const CompiledFile *choose_alternative(Replay *replay, CompiledFiles alternatives) {
    const CompiledFile *best = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; fewest && i < alternatives.count; i++) {
        const CompiledFile *file = alternatives.items[i];
        size_t problems = alternatives.count > 1 ? supply_attempt(replay, file->path) : 0;
        if (problems < fewest) {
            best = file;
            fewest = problems;
        }
    }
    return best;
}

// It picks among them by the GPU and the driver, so any one that loads will do.
static void add_code_of_alternatives(Replay *replay, CompiledFiles alternatives) {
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

// An optional file often links a library that few users have. Only what CUDA or another component
// denies it is worth a warning.
static void try_optional(Replay *replay, const CompiledFile *file, bool named) {
    bool asks_more = named;
    EACH (name, file->needed)
        asks_more |= family_of(*name) && !process_find(replay->process, *name);
    if (!asks_more || !supply_attempt(replay, file->path))
        return;
    Trace *trace = replay->trace;
    ReplayMark mark = replay_mark(replay);
    supply_require(replay, file->path, HARMLESS);
    bool of_cuda = true;
    for (size_t i = mark.faults; i < trace->faults.count; i++) {
        const Fault *fault = &trace->faults.items[i];
        of_cuda &= fault->problem.kind != PROBLEM_NOT_FOUND || family_of(fault->name);
    }
    replay_forgive(replay, mark);
    if (!of_cuda)
        replay_forget_faulty(replay, mark);
}

static bool says_cpu(Replay *replay) {
    const char *stated =
        python_string_in(replay->arena, replay_read(replay, "version.py"), "__version__");
    return str_contains(stated, "+cpu") || str_contains(replay->trace->version, "+cpu");
}

bool default_import(Replay *replay) {
    Trace *trace = replay->trace;
    if (!default_import_modules(replay))
        return false;
    import_required_frameworks(replay);
    Roles roles = component_roles(replay->survey, trace->component);
    const CompiledFile *chosen = choose_alternative(replay, roles.principal);
    if (!roles.uses_gpu || says_cpu(replay))
        trace->cpu_only = SAY(replay->arena, MSG_NO_FILE_USES_GPU, trace->folder);
    trace->may_have_no_gpu_build = chosen && !says_cpu(replay);
    if (chosen && chosen->state == FILE_GONE)
        return report_gone(replay, chosen->path, LOAD_FAILS);
    trace->is_plug_in = roles.is_plug_in;
    if (!chosen || !default_load_entry(replay, chosen->path, LOAD_FAILS))
        return false;
    if (roles.principal.count > 1)
        add_code_of_alternatives(replay, roles.principal);
    if (!trace->faults.count) {
        EACH (optional, roles.optional)
            try_optional(replay, optional->file, optional->named);
    }
    return !trace->cpu_only;
}

static void use_entry(Replay *replay, Verdict without_gpu) {
    Trace *trace = replay->trace;
    if (!trace->entry)
        return;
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

const Recipe DEFAULT_RECIPE = {.import = default_import, .use = default_use};
