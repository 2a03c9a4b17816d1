#include "check/bases.h"

#include "replay/default_reading.h"

typedef struct {
    ComponentResult result;
    bool judged;
} Entry;

void bases_adopt(Judging *judging, const Trace *trace) {
    Arena *arena = judging->trial->survey->arena;
    map_put(arena, &judging->entries, trace->component->name,
            arena_copy(arena, &(Entry){{trace}}, sizeof(Entry)));
}

void bases_replay(Judging *judging, const Component *component) {
    const Trial *trial = judging->trial;
    Arena *arena = trial->survey->arena;
    Components queue = {0};
    PUSH(arena, queue, component);
    for (size_t i = 0; i < queue.count; i++) {
        const Component *next = queue.items[i];
        if (map_get(&judging->entries, next->name))
            continue;
        const Trace *trace = trial_replay(
            trial, trial_program_for(trial, judging->request, next, judging->request->provider));
        bases_adopt(judging, trace);
        EACH (wanted, trace->declared) {
            if (!wanted->optional)
                map_put(arena, &judging->required, wanted->name, (void *)next->name);
        }
        judging->faulty |= trace->faults.count || trace->findings.count || trace->cpu_only;
        EACH (base, trace->bases) {
            map_add(arena, &judging->imported, base->trace->component->name);
            if (base->tie != TIE_OPTIONAL)
                PUSH(arena, queue, base->trace->component);
        }
    }
}

static bool is_of_loading(const Finding *finding) {
    return diagnose_depends_on_search(finding) && finding->effect.stage <= STAGE_LOAD;
}

static bool passes_on(const Finding *finding, const Base *base) {
    Effect effect = finding->effect;
    // What was imported before it has supplied the base here.
    if (is_of_loading(finding) && !base->trace->faults.count && !base->trace->bases.count)
        return false;
    return base->tie == TIE_LINKED
               ? effect.verdict != VERDICT_GPU
               : effect.stage == STAGE_IMPORT && effect.verdict == VERDICT_FAILS;
}

static void inherit(Arena *arena, ComponentResult *result, Findings findings, const Base *base) {
    Findings passed = {0}, own = {0};
    EACH (finding, findings) {
        if (passes_on(*finding, base))
            PUSH(arena, passed, *finding);
        if (passes_on(*finding, base) && !finding_occurs_in(result->inherited, *finding))
            PUSH(arena, result->inherited, *finding);
    }
    // The same fault, or the same remark, is said once: about the base.
    EACH (finding, result->findings) {
        bool harmless = (*finding)->effect.verdict == VERDICT_GPU;
        bool both_for_cpu = (*finding)->code == CODE_CPU_ONLY_PACKAGE &&
                            findings_effect(passed).verdict == VERDICT_CPU_ONLY;
        if (!both_for_cpu && !finding_occurs_in(harmless ? findings : passed, *finding))
            PUSH(arena, own, *finding);
    }
    result->findings = own;
}

// The component that requires this one, where nobody has asked about this one itself; or NULL.
static const char *brought_by(const Judging *judging, const Trace *trace) {
    bool incidental = !judging->request->framework && trace->component->recipe == &DEFAULT_RECIPE &&
                      !trace_has_linked_base(trace);
    return incidental ? map_get(&judging->required, trace->component->name) : NULL;
}

// A package of libraries is loaded by the one that requires it, which may supply what it lacks.
static bool judge_after(const Judging *judging, ComponentResult *result, const char *asker) {
    Arena *arena = judging->trial->survey->arena;
    if (!result->trace->faults.count || judging->request->import_first)
        return false;
    CheckRequest changed = *judging->request;
    changed.import_first = asker;
    const Trace *trace =
        trial_replay(judging->trial,
                     trial_program_for(judging->trial, &changed, result->trace->component, NULL));
    if (trace->faults.count)
        return false;
    *result = verdict_for(judging->trial, &changed, trace);
    finding_note(arena, &result->findings, CODE_IMPORT_ORDER,
                 SAY(arena, MSG_LOADS_ONLY_AFTER, trace->title, asker));
    return true;
}

static void judge_own(const Judging *judging, ComponentResult *result) {
    Arena *arena = judging->trial->survey->arena;
    const char *name = result->trace->component->name, *asker = brought_by(judging, result->trace);
    bool imported = map_get(&judging->imported, name);
    if (asker && imported && judge_after(judging, result, asker))
        return;
    *result = verdict_for(judging->trial, judging->request, result->trace);
    // Large packages require many others for features that few programs use.
    EACH (finding, result->findings) {
        if (asker && !imported && finding_doubt(*finding))
            finding_evidence(arena, *finding, SAY(arena, MSG_ONLY_REQUIRED, name, asker));
    }
}

// NOLINTNEXTLINE(misc-no-recursion): each component is judged once
const ComponentResult *bases_judge(Judging *judging, const Component *component) {
    Arena *arena = judging->trial->survey->arena;
    Entry *entry = map_get(&judging->entries, component->name);
    ComponentResult *result = &entry->result;
    if (entry->judged)
        return result;
    entry->judged = true;
    judge_own(judging, result);
    EACH (base, result->trace->bases) {
        if (base->tie == TIE_OPTIONAL)
            continue;
        const ComponentResult *other = bases_judge(judging, base->trace->component);
        inherit(arena, result, other->findings, base);
        inherit(arena, result, other->inherited, base);
        if (base->tie == TIE_LINKED && version_compare(version_parse(other->minimum_driver),
                                                       version_parse(result->minimum_driver)) > 0)
            result->minimum_driver = other->minimum_driver;
    }
    Effect inherited = findings_effect(result->inherited);
    if (result->trace->is_plug_in && inherited.verdict != VERDICT_GPU)
        inherited.verdict = VERDICT_UNKNOWN;
    result->verdict = effect_first(findings_effect(result->findings), inherited).verdict;
    EACH (provider, result->providers) {
        if (str_equal(provider->name, result->trace->provider))
            provider->verdict = result->verdict;
    }
    return result;
}
