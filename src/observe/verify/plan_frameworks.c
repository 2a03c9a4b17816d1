#include "observe/verify/plan_frameworks.h"

#include "observe/verify/scratch.h"

enum { FRAMEWORK_SECONDS = 180 };

// For the frameworks whose probe does more or else than a product and a convolution.
static const struct {
    const char *framework, *tasks;
} OWN_TASKS[] = {
    {"onnxruntime", "product convolution digit"},
    {"tensorrt", "product convolution digit"},
    {"ctranslate2", "encoder"},
};

// These would otherwise take nearly all of the GPU's memory from the probes beside them.
static const char SHARING[] = "XLA_PYTHON_CLIENT_PREALLOCATE=false TF_FORCE_GPU_ALLOW_GROWTH=true";

static const char *tasks_of(const Component *framework) {
    for (size_t i = 0; i < COUNT_OF(OWN_TASKS); i++) {
        if (str_equal(OWN_TASKS[i].framework, framework->name))
            return OWN_TASKS[i].tasks;
    }
    return "product convolution";
}

static void add_import(Arena *arena, Strings *words, const Component *framework, bool preload) {
    PUSH(arena, *words, str_format(arena, "import %s", framework->module));
    if (preload && framework->recipe->preload)
        PUSH(arena, *words, framework->recipe->preload);
}

static void set_command(const Setting *setting, Probe *probe, const TargetResult *target,
                        const Component *framework) {
    Arena *arena = setting->arena;
    const CheckRequest *request = setting->request;
    Strings words = strings_of(arena, target->target.program);
    PUSH(arena, words, "-B");
    PUSH(arena, words, scratch_path(setting, "harness.py"));
    PUSH(arena, words, framework->name);
    PUSH(arena, words, str_number(arena, probe->gpu));
    PUSH(arena, words, probe->provider);
    if (request->import_first)
        add_import(arena, &words, component_named(arena, target->installed, request->import_first),
                   request->preload);
    add_import(arena, &words, framework, request->preload);
    probe_set_command(setting, probe, words, FRAMEWORK_SECONDS);

    Strings sharing = str_words(arena, SHARING, " ");
    EACH (entry, sharing)
        PUSH(arena, probe->process.variables, *entry);
    // A kernel from the user's cache would hide that none can be compiled now.
    PUSH(arena, probe->process.variables,
         str_format(arena, "CUPY_CACHE_DIR=%s", scratch_path(setting, "cupy-cache")));
}

static void plan_provider(const Setting *setting, const TargetResult *target, const Trace *trace,
                          ProviderResult provider, Probe *probe) {
    Arena *arena = setting->arena;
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
    if (!scratch_has(str_format(arena, "probe_%s.py", framework->name))) {
        probe->detail = text_of(MSG_VERIFY_NO_PROBE);
        return;
    }
    probe->tasks = str_words(arena, tasks_of(framework), " ");
    set_command(setting, probe, target, framework);
    // check's libraries and findings are those of the provider that was asked for.
    if (!str_equal(provider.name, trace->provider))
        return;
    EACH (used, trace->libraries)
        PUSH(arena, probe->libraries, *used);
    EACH (finding, target->findings) {
        if (strings_contain((*finding)->frameworks, framework->name))
            PUSH(arena, probe->suspects, *finding);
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
            plan_provider(setting, target, trace,
                          asked ? (ProviderResult){provider->name, one->verdict} : *provider,
                          probe);
        }
    }
}
