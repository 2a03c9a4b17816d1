#include "observe/verify/plan_frameworks.h"

#include "observe/verify/scratch.h"
#include "recipes/recipes.h"

enum { FRAMEWORK_SECONDS = 180 };

static const char USUAL_TASKS[] = "product convolution";

// Those of every recipe, since one package may import another.
static void add_variables(const Setting *setting, Strings *variables) {
    Recipes all = recipes_all();
    for (size_t i = 0; i < all.count; i++) {
        Strings entries = str_words(setting->arena, all.items[i]->probe.variables, " ");
        EACH (entry, entries)
            PUSH(setting->arena, *variables,
                 str_replace(setting->arena, *entry, "{scratch}", setting->folder));
    }
}

static void add_import(Arena *arena, Strings *words, const Component *framework, bool preload) {
    PUSH(arena, *words, str_format(arena, "import %s", framework->module));
    if (preload && framework->recipe->preload)
        PUSH(arena, *words, framework->recipe->preload);
}

static void set_command(const Setting *setting, Probe *probe, const TargetResult *target,
                        const ComponentResult *result) {
    Arena *arena = setting->arena;
    const Component *framework = result->trace->component;
    const CheckRequest *request = setting->request;
    Strings words = strings_of(arena, target->target.program);
    PUSH(arena, words, "-B");
    PUSH(arena, words, scratch_path(setting, "harness.py"));
    PUSH(arena, words, probe->tasks.count ? framework->name : "-");
    PUSH(arena, words, str_number(arena, probe->gpu));
    PUSH(arena, words, probe->provider);
    if (request->import_first)
        add_import(arena, &words, component_named(arena, target->installed, request->import_first),
                   request->preload);
    EACH (statement, result->prelude)
        PUSH(arena, words, *statement);
    add_import(arena, &words, framework, request->preload);
    probe_set_command(setting, probe, words, FRAMEWORK_SECONDS);
    add_variables(setting, &probe->process.variables);
}

static void plan_provider(const Setting *setting, const TargetResult *target,
                          const ComponentResult *result, ProviderResult provider, Probe *probe) {
    Arena *arena = setting->arena;
    const Trace *trace = result->trace;
    const Component *framework = trace->component;
    probe->provider = provider.name;
    probe->predicted = provider.verdict;
    probe->frameworks = strings_of(arena, framework->name);
    if (provider.verdict == VERDICT_CPU_ONLY) {
        probe->outcome = OUTCOME_CPU_ONLY;
        probe->detail = text_of(MSG_VERIFY_CPU_ONLY);
        return;
    }
    if (framework->recipe->providers)
        probe->title = SAY(arena, MSG_VERIFY_WITH_PROVIDER, trace->title, provider.name);
    const char *tasks = framework->recipe->probe.tasks;
    // Without a probe of its own it is only imported.
    if (scratch_has(str_format(arena, "probe_%s.py", framework->name)))
        probe->tasks = str_words(arena, tasks ? tasks : USUAL_TASKS, " ");
    set_command(setting, probe, target, result);
    // check's libraries and findings are those of the provider that was asked for.
    if (!str_equal(provider.name, trace->provider))
        return;
    EACH (used, trace->libraries)
        PUSH(arena, probe->libraries, *used);
    EACH (finding, target->findings) {
        if (!strings_contain((*finding)->frameworks, framework->name))
            continue;
        PUSH(arena, probe->suspects, *finding);
        probe->dispensable |=
            trace->only_brought_along && (*finding)->code == CODE_JIT_FILES_MISSING;
    }
}

void plan_frameworks(const Setting *setting, const TargetResult *target, int gpu, Probes *probes) {
    if (!target->target.python)
        return;
    EACH (one, target->components) {
        const Trace *trace = one->trace;
        EACH (provider, one->providers) {
            bool asked = str_equal(provider->name, trace->provider);
            if (!asked && provider->verdict != VERDICT_GPU)
                continue;
            Probe *probe =
                probe_add(setting, probes, KIND_FRAMEWORK, trace->component->name, trace->title);
            probe->gpu = gpu;
            plan_provider(setting, target, one,
                          asked ? (ProviderResult){provider->name, one->verdict} : *provider,
                          probe);
        }
    }
}
