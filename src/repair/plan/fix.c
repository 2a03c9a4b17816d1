#include "repair/plan/fix.h"

#include "finding/commands.h"
#include "os/interrupt.h"
#include "recipes/recipes.h"
#include "repair/plan/needs.h"
#include "repair/plan/preload.h"

// Another build shows what it lacks only once it is staged, and then that takes another round.
enum { MOST_ROUNDS = 4 };

typedef struct {
    Draft draft;
    FixResult result;
    TargetResult original; // with every framework
    bool upgrade;
    bool agreed;      // to packages, which covers making them load
    bool has_choice;  // the other preference would have led to another plan
    bool unresolved;  // a package could not be had, which explains whatever else is amiss
    bool presupplied; // the caller has staged files
    Strings links;
    size_t links_shown;
    Map tried;
    const char *objection; // why this attempt has come to nothing
} Repair;

static bool ask(Repair *repair, PlanSteps steps) {
    const Dialogue *dialogue = repair->draft.request->dialogue;
    EACH (step, steps)
        PUSH(repair->draft.arena, repair->result.steps, *step);
    bool agreed = dialogue->consent(dialogue->context, steps);
    repair->result.outcome = agreed ? repair->result.outcome : FIX_NOT_AGREED;
    return agreed;
}

static PlanStep describe(const Draft *draft, const Resolution *resolution, const char *kind,
                         const char *reason) {
    Arena *arena = draft->arena;
    PlanStep step = {kind, .reason = reason};
    Strings added = {0}, sources = {0};
    EACH (package, resolution->added) {
        step.download += package->size;
        PUSH(arena, added, package->name);
        PUSH(arena, step.items, package->spec);
        strings_add(arena, &sources, package->source ? package->name : NULL);
    }
    if (sources.count)
        PUSH(arena, step.items, SAY(arena, MSG_AND_BUILD_DOWNLOADS, text_list(arena, sources)));
    words_extend(arena, &step.items, resolution->notes);
    if (resolution->lacks_requirements)
        PUSH(arena, step.items, text_of(MSG_AND_REQUIREMENTS));
    EACH (name, resolution->dropped)
        PUSH(arena, step.items,
             SAY(arena, strings_contain(added, *name) ? MSG_REPLACES : MSG_REMOVES, *name));
    step.text = resolution->change.folder
                    ? SAY(arena, MSG_STEP_INSTALL_APART, resolution->change.folder)
                    : text_of(MSG_STEP_INSTALL);
    return step;
}

static void advise_manifest(Repair *repair, const Need *need, Strings specs, Message message) {
    Arena *arena = repair->draft.arena;
    const char *tool = repair->draft.python->manifest;
    Finding *finding =
        finding_note(arena, &repair->result.advice, CODE_MANIFEST_EDIT, SAY(arena, message, tool));
    PackageChange change = need->change;
    change.specs = specs;
    finding_fix(arena, finding, text_of(MSG_FIX_MANIFEST), NULL);
    finding_fix_in_project(&repair->draft.disk, finding, repair->draft.python, change);
}

typedef LIST(Resolution) Resolutions;

static bool resolve_needs(Repair *repair, const Python *python, Needs needs,
                          Resolutions *resolutions, PlanSteps *steps) {
    Draft *draft = &repair->draft;
    Arena *arena = draft->arena;
    PlanSteps alternatives = {0};
    bool may_hook = false;
    EACH (need, needs) {
        if (!map_add(arena, &repair->tried, strings_join(arena, need->change.specs, " ")))
            continue;
        repair->has_choice |= need->alternative != NULL;
        if (need_belongs_in_manifest(draft, need)) {
            advise_manifest(repair, need, need->change.specs, MSG_MANIFEST_NEEDED);
            continue;
        }
        draft_progress(draft,
                       SAY(arena, MSG_RESOLVING, strings_join(arena, need->change.specs, " ")));
        Resolution resolution = manager_resolve(draft, python, need->change);
        if (resolution.error && resolution.failure == FAILURE_UNREACHABLE) {
            repair->result.error = resolution.error;
            return false;
        }
        if (resolution.error) {
            repair->objection = resolution.error;
            repair->unresolved = true;
            continue;
        }
        if (!resolution.added.count && !resolution.dropped.count)
            continue;
        PUSH(arena, *resolutions, resolution);
        PUSH(arena, *steps, describe(draft, &resolution, "install", need->reason));
        if (python->manifest && need->change.folder && !need->change.zlib)
            advise_manifest(repair, need, resolution_specs(arena, &resolution),
                            MSG_MANIFEST_ADVISED);
        may_hook |= need->change.off_path.count || need->change.zlib || need->change.remove.count ||
                    (!need->trace && !need->change.alone);
        Resolution other = need->alternative ? manager_resolve(draft, python, *need->alternative)
                                             : (Resolution){""};
        if (!other.error) {
            PlanStep step = describe(draft, &other, "alternative", NULL);
            step.text = text_of(repair->upgrade ? MSG_STEP_OR_KEEP : MSG_STEP_OR_UPGRADE);
            PUSH(arena, alternatives, step);
        }
    }
    if (may_hook)
        PUSH(arena, *steps, (PlanStep){"preload", text_of(MSG_STEP_HOOK_LATER)});
    EACH (step, alternatives)
        PUSH(arena, *steps, *step);
    return resolutions->count > 0;
}

// Asks again where the requirements turn out to replace a package that the plan did not name.
static bool complete(Repair *repair, const Python *python, Resolution *resolution) {
    Draft *draft = &repair->draft;
    Resolution whole = manager_complete(draft, python, *resolution);
    repair->result.error = whole.error;
    bool surprises = false;
    EACH (name, whole.dropped)
        surprises |= !strings_contain(resolution->dropped, *name);
    *resolution = whole;
    PlanSteps steps = {0};
    PUSH(draft->arena, steps, describe(draft, &whole, "install", text_of(MSG_REQUIREMENTS_REASON)));
    return !whole.error && (!surprises || ask(repair, steps));
}

static bool stage(Repair *repair, Resolutions resolutions) {
    Draft *draft = &repair->draft;
    repair->result.error = draft_take_lock(draft);
    EACH (resolution, resolutions) {
        const Python *python = repair->result.error ? NULL : draft_check(draft).target.python;
        if (!python || (resolution->lacks_requirements && !complete(repair, python, resolution)))
            return false;
        draft_progress(
            draft, SAY(draft->arena, MSG_STAGING,
                       text_short_list(draft->arena, resolution_specs(draft->arena, resolution))));
        // Ctrl-C ends the manager, and then the gigabytes that it has staged are cleared.
        interrupt_hold();
        const char *error = manager_stage(draft, python, resolution);
        repair->result.error = interrupt_pending() ? text_of(MSG_INTERRUPTED) : error;
        interrupt_release();
    }
    return !repair->result.error;
}

static bool has_stopped(const Repair *repair) {
    return repair->result.error || repair->result.outcome == FIX_NOT_AGREED;
}

// Stages packages until none are called for. Returns how the target would then check.
static TargetResult stage_packages(Repair *repair) {
    Draft *draft = &repair->draft;
    for (int round = 0;; round++) {
        TargetResult target = preload_plan(draft, &repair->links);
        Needs needs = {0};
        if (round == 0 && draft->request->install)
            repair->result.error = needs_of_install(draft, &target, &needs);
        if (!needs.count && !repair->presupplied)
            needs = needs_of(draft, &target, repair->upgrade);
        Resolutions resolutions = {0};
        PlanSteps steps = repair->agreed ? (PlanSteps){0} : preload_steps(draft, repair->links);
        if (needs.count && !repair->result.error)
            repair->result.error = draft_refusal(draft);
        if (repair->result.error || round == MOST_ROUNDS ||
            !resolve_needs(repair, target.target.python, needs, &resolutions, &steps) ||
            !ask(repair, steps) || !stage(repair, resolutions))
            return target;
        repair->links_shown = repair->agreed ? repair->links_shown : repair->links.count;
        repair->agreed = true;
    }
}

static const char *title_of(const Repair *repair) {
    const FixRequest *request = repair->draft.request;
    Strings parts = {0};
    EACH (step, repair->result.steps) {
        if (!str_equal(step->kind, "alternative"))
            strings_add(repair->draft.arena, &parts, step->kind);
    }
    if (request->install)
        return str_format(repair->draft.arena, "install %s", request->install);
    return str_format(repair->draft.arena, "%s (%s)", repair->presupplied ? "install" : "fix",
                      strings_join(repair->draft.arena, parts, ", "));
}

static const char *first_fault(const TargetResult *target) {
    EACH (finding, target->findings) {
        if (finding_is_repairable(*finding))
            return (*finding)->message;
    }
    return NULL;
}

static bool is_worth_applying(Repair *repair, const TargetResult *staged) {
    const FixRequest *request = repair->draft.request;
    Arena *arena = repair->draft.arena;
    bool library_asked = repair->presupplied ||
                         (request->install && !recipe_named(repair->draft.arena, request->install));
    bool other_release = request->install && repair->agreed && !first_fault(staged);
    bool gains = needs_progress(&repair->original, staged) || other_release ||
                 (library_asked && (repair->agreed || repair->presupplied)) ||
                 (repair->links.count && !repair->agreed);
    const char *harm = needs_harm(arena, &repair->original, staged);
    if (harm && !repair->unresolved)
        repair->objection = harm;
    else if (!gains && !repair->objection && repair->agreed)
        repair->objection = first_fault(staged) ? SAY(arena, MSG_STILL_BROKEN, first_fault(staged))
                                                : text_of(MSG_NO_GAIN);
    return gains && !harm;
}

static void apply(Repair *repair, PlanSteps first_steps) {
    Draft *draft = &repair->draft;
    FixResult *result = &repair->result;
    PlanSteps steps = first_steps, local = preload_steps(draft, repair->links);
    EACH (step, local)
        PUSH(draft->arena, steps, *step);
    result->error = draft_refusal(draft);
    // Consent to packages does not cover a link that has come to light since.
    bool covered = repair->agreed && repair->links.count == repair->links_shown;
    if (result->error || (!covered && !ask(repair, steps)))
        return;
    result->error = draft_take_lock(draft);
    result->error = result->error ? result->error : preload_stage_hooks(draft);
    if (result->error)
        return;
    // Once more under the lock, and from the very files that will move in.
    TargetResult staged = draft_check(draft);
    if (!is_worth_applying(repair, &staged))
        return;
    draft_progress(draft, text_of(MSG_APPLYING));
    draft->change.title = title_of(repair);
    draft->change.no_backup = draft->request->no_backup;
    result->error = workspace_apply(draft->workspace, draft->change);
    result->outcome = result->error ? result->outcome : FIX_APPLIED;
}

static void attempt(Repair *repair, PlanSteps first_steps) {
    TargetResult staged = stage_packages(repair);
    if (!has_stopped(repair) && is_worth_applying(repair, &staged))
        apply(repair, first_steps);
}

static void try_other_way(Repair *repair) {
    Draft *draft = &repair->draft;
    if (repair->objection)
        draft_progress(draft, SAY(draft->arena, MSG_TRYING_OTHER_WAY, repair->objection));
    *repair = (Repair){*draft,
                       {.outcome = FIX_IMPOSSIBLE},
                       repair->original,
                       .upgrade = true,
                       .objection = repair->objection};
    repair->result.error = draft_reset(draft);
    if (!repair->result.error)
        attempt(repair, (PlanSteps){0});
}

static FixResult conclude(Repair *repair) {
    Draft *draft = &repair->draft;
    FixResult result = repair->result;
    result.check = result.outcome == FIX_APPLIED ? check_run(draft->arena, &draft->request->check)
                                                 : draft->before;
    if (result.error || result.outcome != FIX_IMPOSSIBLE)
        return result;
    if (repair->objection && repair->agreed)
        result.advice = (Findings){0}; // it was about packages that are not installed after all
    if (repair->objection)
        finding_add(draft->arena, &result.advice, CODE_REPAIR_IMPOSSIBLE, FIRST_USE_FAILS,
                    repair->objection);
    else if (!result.advice.count && !check_found_error(&result.check))
        result.outcome = FIX_NOT_NEEDED;
    return result;
}

static bool start(Repair *repair, Arena *arena, const FixRequest *request) {
    repair->result.outcome = FIX_IMPOSSIBLE;
    repair->upgrade = request->preference == PREFER_UPGRADE;
    repair->result.error = draft_start(&repair->draft, arena, request);
    if (!repair->result.error && !repair->draft.python && request->install)
        repair->result.error = text_of(MSG_INSTALL_NEEDS_PYTHON);
    const Target *target =
        repair->result.error ? NULL : &repair->draft.before.targets.items[0].target;
    if (target && target->app && check_found_error(&repair->draft.before))
        repair->objection =
            SAY(arena, MSG_APP_NOT_REPAIRED, target->path, text_of(target->app->described));
    if (repair->result.error || !repair->draft.python)
        return false;
    repair->original = draft_check(&repair->draft);
    return true;
}

// An interrupted run may have left the files half changed, and then they tell nothing yet.
static bool recover(Repair *repair) {
    Draft *draft = &repair->draft;
    if (!workspace_needs_recovery(draft->arena, draft->top))
        return true;
    repair->result.error = draft_other_run(draft);
    if (repair->result.error)
        return false;
    PlanSteps steps = {0};
    PUSH(draft->arena, steps, (PlanStep){"recover", text_of(MSG_STEP_RECOVER)});
    if (!ask(repair, steps))
        return false;
    repair->result.error = draft_open_workspace(draft);
    if (repair->result.error)
        return false;
    Workspace *workspace = draft->workspace;
    bool started = start(repair, draft->arena, draft->request);
    draft->workspace = workspace;
    return started && !(repair->result.error = draft_reset(draft));
}

FixResult fix_run(Arena *arena, const FixRequest *request) {
    Repair repair = {0};
    if (start(&repair, arena, request) && recover(&repair)) {
        attempt(&repair, (PlanSteps){0});
        if (!has_stopped(&repair) && repair.result.outcome != FIX_APPLIED && repair.has_choice &&
            request->preference == PREFER_EITHER)
            try_other_way(&repair);
    }
    if (repair.draft.workspace)
        workspace_close(repair.draft.workspace);
    return conclude(&repair);
}

FixResult fix_finish_staged(Arena *arena, const FixRequest *request, Workspace *workspace,
                            PlanSteps steps) {
    Repair repair = {.presupplied = true};
    if (start(&repair, arena, request)) {
        repair.draft.workspace = workspace;
        PUSH(arena, repair.draft.overlay.layers, workspace_stage(workspace));
        attempt(&repair, steps);
    }
    return conclude(&repair);
}
