// What `install NAME` asks for: the build that fits the GPU, the driver and the other frameworks.
#include "base/path.h"
#include "diagnose/arm.h"
#include "diagnose/builds.h"
#include "diagnose/fixes.h"
#include "recipes/recipes.h"
#include "repair/plan/needs.h"

// With no word on the hardware, this CUDA suits the most GPUs and drivers.
static const struct {
    const char *name, *stem;
    int usual_major;
} LIBRARIES[] = {{"cudnn", "libcudnn", 9}, {"cutensor", "libcutensor", 2}};

typedef LIST(int) Majors;

// The CUDA of the frameworks here, then of the libraries here, then the newest.
static Majors preferred_majors(const Draft *draft, const TargetResult *target, Message *reason) {
    Majors majors = {0};
    if (draft->before.host->jetpack && draft->before.host->cuda.count)
        PUSH(draft->arena, majors, draft->before.host->cuda.part[0]);
    EACH (result, target->components) {
        if (result->trace->cuda.count &&
            !str_equal(result->trace->component->name, draft->request->install))
            PUSH(draft->arena, majors, result->trace->cuda.part[0]);
    }
    EACH (copy, target->inventory) {
        if (so_has_stem(path_name((*copy)->path), "libcudart") && (*copy)->cuda_major)
            PUSH(draft->arena, majors, (*copy)->cuda_major);
    }
    bool known = draft->before.host->driver || draft->before.host->jetson_release;
    *reason = known || majors.count ? MSG_CHOSEN_TO_FIT : MSG_CHOSEN_AS_SAFEST;
    if (!known)
        PUSH(draft->arena, majors, SAFEST_CUDA);
    for (int major = NEWEST_CUDA; major > OLDEST_CUDA; major--)
        PUSH(draft->arena, majors, major);
    return majors;
}

static const char *exact_release(Arena *arena, const char *spec, const char *version, bool conda) {
    const char *name = str_until(arena, spec, "<>=!~");
    if (conda)
        return str_format(arena, "%s=%s=%s", name, version, strrchr(spec, '=') + 1);
    return str_format(arena, "%s==%s.*", name, version);
}

// `asked` holds the advice for the way round, which on Arm is all that there is.
static const char *no_build_fits(const Facts *facts, const char *name, const Finding *asked) {
    Strings advice = {0};
    EACH (line, asked->fix.lines)
        PUSH(facts->arena, advice, line->text);
    return SAY(facts->arena,
               arm_applies(facts) && advice.count ? MSG_NO_ARM_BUILD : MSG_NO_BUILD_FITS, name,
               strings_join(facts->arena, advice, " "));
}

static const char *need_framework(const Draft *draft, const TargetResult *target,
                                  const Recipe *framework, Needs *needs) {
    Arena *arena = draft->arena;
    const char *version = draft->request->install_version;
    Component absent = {framework->name, framework->module, .recipe = framework};
    Trace trace = {&absent, .title = framework->name,
                   .from_conda = draft->python->kind == PYTHON_CONDA};
    EACH (result, target->components) {
        if (result->trace->component->recipe != framework)
            continue;
        bool right_release = !version || spec_accepts(arena, str_format(arena, "==%s.*", version),
                                                      result->trace->version);
        if (right_release)
            return NULL; // what it lacks is among its findings
        trace = *result->trace;
    }
    Facts facts = target->facts;
    facts.trace = &trace;
    Message reason;
    Majors majors = preferred_majors(draft, target, &reason);
    EACH (major, majors) {
        Finding asked = {0};
        if (!fix_named_build(&facts, &asked, *major, version))
            continue;
        if (!asked.fix.other_build) { // there is only advice
            Strings lines = {0};
            EACH (line, asked.fix.lines)
                PUSH(arena, lines, line->text);
            return strings_join(arena, lines, " ");
        }
        PackageChange change = *asked.fix.other_build;
        // Chainer's builds are CuPy's, and it comes beside them.
        bool beside = !change.conda && !strings_contain(str_words(arena, framework->packages, " "),
                                                        spec_name(arena, change.specs.items[0]));
        if (beside) {
            change.wider = (Strings){0};
            change.specs = str_words(
                arena,
                str_format(arena, "%s %s", framework->name, strings_join(arena, change.specs, " ")),
                " ");
        }
        if (version && (change.conda || beside))
            change.specs.items[0] =
                exact_release(arena, change.specs.items[0], version, change.conda);
        PUSH(arena, *needs,
             (Need){change, SAY(arena, reason, str_number(arena, *major)),
                    .parts = strings_of(arena, framework->name), .is_build = true});
        return NULL;
    }
    Finding asked = {0};
    arm_advise_own_build(&facts, &asked);
    return no_build_fits(&facts,
                         version ? SAY(arena, MSG_NAME_AND_VERSION, framework->name, version)
                                 : framework->name,
                         &asked);
}

static const char *need_library(const Draft *draft, const TargetResult *target, const char *stem,
                                int major, Needs *needs) {
    Arena *arena = draft->arena;
    const char *version = draft->request->install_version;
    Trace trace = {.title = draft->request->install};
    EACH (result, target->components) {
        EACH (used, result->trace->libraries) {
            if (!trace.cuda.count && str_equal(so_stem(arena, used->name), stem) &&
                so_version(used->name).count) {
                trace = *result->trace;
                major = so_version(used->name).part[0];
            }
        }
    }
    Message reason;
    Majors majors = preferred_majors(draft, target, &reason);
    Facts facts = target->facts;
    facts.trace = &trace;
    for (size_t i = 0; !trace.cuda.count && i < majors.count; i++) {
        if (machine_runs_cuda(&facts, majors.items[i]))
            trace.cuda = (Version){{majors.items[i]}, 1};
    }
    const char *soname =
        str_format(arena, "%s.so.%d", stem, version ? version_parse(version).part[0] : major);
    soname = draft->python->windows ? dll_of_soname(arena, soname) : soname;
    const char *range = version ? str_format(arena, "==%s.*", version) : "";
    EACH (copy, target->inventory) {
        if (library_names_equal(path_name((*copy)->path), soname) &&
            (*copy)->cuda_major == trace.cuda.part[0] &&
            path_within((*copy)->path, draft->python->prefix) &&
            spec_accepts(arena, range, (*copy)->version_text))
            return NULL;
    }
    Finding asked = {0};
    fix_install(&facts, &asked, strings_of(arena, soname), (Version){0}, (Places){0});
    if (!asked.fix.libraries && draft_refusal(draft))
        return draft_refusal(draft);
    if (!asked.fix.libraries)
        return no_build_fits(&facts, draft->request->install, &asked);
    PackageChange change = *asked.fix.libraries;
    if (version)
        change.specs.items[0] =
            str_format(arena, "%s%s", spec_name(arena, change.specs.items[0]), range);
    PUSH(arena, *needs, (Need){change, SAY(arena, reason, str_number(arena, trace.cuda.part[0]))});
    return NULL;
}

const char *needs_of_install(const Draft *draft, const TargetResult *target, Needs *needs) {
    Arena *arena = draft->arena;
    const char *name = draft->request->install;
    const Recipe *framework = recipe_named(arena, name);
    if (framework && framework->builds[0].pip && str_equal(framework->name, name))
        return need_framework(draft, target, framework, needs);
    Strings known = {0};
    Recipes all = recipes_all();
    for (size_t i = 0; i < all.count; i++)
        strings_add(arena, &known, all.items[i]->builds[0].pip ? all.items[i]->name : NULL);
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++) {
        if (str_equal(name, LIBRARIES[i].name))
            return need_library(draft, target, LIBRARIES[i].stem, LIBRARIES[i].usual_major, needs);
        PUSH(arena, known, LIBRARIES[i].name);
    }
    return SAY(arena, MSG_UNKNOWN_INSTALL, name, text_list(arena, known));
}
