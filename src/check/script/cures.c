#include "check/script/hearing.h"

#include <string.h>

enum { MOST_SUSPECTS_TRIED = 4 };

typedef struct {
    const Hearing *hearing;
    const Role *role;
    Findings findings; // all of the component's
} Patient;

static bool is_curable(const Finding *finding) {
    return diagnose_depends_on_search(finding) && finding->effect.verdict > VERDICT_UNKNOWN &&
           !finding->diff.count;
}

static bool any_curable(const Patient *patient) {
    EACH (finding, patient->findings) {
        if (is_curable(*finding))
            return true;
    }
    return false;
}

// The component's findings in another replay, and the new faults of all the others.
static Findings findings_with(const Patient *patient, Program program, bool hopeful) {
    const Hearing *hearing = patient->hearing;
    ScriptReplay replay = hearing_replay(hearing, program, hopeful);
    Findings all = {0};
    EACH (entry, replay.roles) {
        const Role *role = *entry, *before = role_of(&hearing->replay, role->component);
        bool own = role->component == patient->role->component;
        if (!role->trace || (!own && hopeful))
            continue;
        Findings known = !own && before && before->trace ? hearing_diagnose(hearing, before->trace)
                                                         : (Findings){0};
        Findings found = hearing_diagnose(hearing, role->trace);
        EACH (finding, found) {
            bool counts = own || (*finding)->effect.stage == STAGE_IMPORT || role->use;
            if (counts && !finding_occurs_in(known, *finding))
                PUSH(hearing->arena, all, *finding);
        }
    }
    return all;
}

static const Step *use_or_import(const Role *role) {
    return role->use ? role->use : role->import;
}

static bool may_supply(const Patient *patient, const Step *step) {
    if (step->kind == STEP_IMPORT) {
        const Role *other = role_of(&patient->hearing->replay, step->component);
        return other != patient->role &&
               !step_precedes(other->import, use_or_import(patient->role));
    }
    return step->kind == STEP_PRELOAD || step->kind == STEP_OPEN || step->kind == STEP_DLL_FOLDER ||
           step->kind == STEP_SET;
}

static void doubt(const Patient *patient, const Findings *after, Message why, const Step *step) {
    Arena *arena = patient->hearing->arena;
    EACH (finding, patient->findings) {
        if (is_curable(*finding) &&
            (!after || verdict_is_avoided(*finding, patient->findings, *after))) {
            finding_doubt(*finding);
            finding_evidence(
                arena, *finding,
                SAY(arena, why, hop_place(arena, step->chain ? &step->chain->hop : NULL)));
        }
    }
}

static void try_possible_steps(const Patient *patient) {
    Program program = patient->hearing->followed.program;
    const Step *use = use_or_import(patient->role), *suspect = NULL;
    EACH (step, program) {
        bool earlier = step < use || use->doubts & DOUBT_UNCALLED;
        if (earlier && step->doubts & DOUBT_POSSIBLE && may_supply(patient, step) &&
            (!suspect || (suspect->kind != STEP_PRELOAD && step->kind == STEP_PRELOAD) ||
             suspect->kind == STEP_SET))
            suspect = step;
    }
    if (suspect) {
        Findings after = findings_with(patient, program, true);
        doubt(patient, &after, MSG_SUPPLIED_IF_RUN, suspect);
    }
    EACH (step, program) {
        if (step->kind == STEP_UNFOLLOWED && (step < use || use->doubts & DOUBT_UNCALLED))
            doubt(patient, NULL, MSG_MAY_BE_SUPPLIED, step);
    }
}

static const char *start_of_line(const Hearing *hearing, const Hop *place) {
    const char *at = map_get(&hearing->followed.own_texts, place->file->path);
    int line = place->line;
    EACH (cell, hearing->script->notebook.cells)
        line += cell->number == place->cell ? cell->first_line - 1 : 0;
    for (; at && line > 1; line--)
        at = str_after(at, "\n");
    return at;
}

// None where a line cannot stand before that one.
static Strings diff_for(const Hearing *hearing, const Hop *place, const char *statement) {
    static const char *const CLAUSES[] = {
        "elif ", "else:", "except", "finally:", "case ", "def ", "class ", "@"};
    Arena *arena = hearing->arena;
    const char *line = start_of_line(hearing, place);
    int indent = line ? (int)strspn(line, " \t") : 0;
    Strings diff = {0};
    for (size_t i = 0; line && i < COUNT_OF(CLAUSES); i++)
        line = str_starts(line + indent, CLAUSES[i]) ? NULL : line;
    if (!line)
        return diff;
    const char *name = place->cell ? str_format(arena, "%s (%d)", place->file->shown, place->cell)
                                   : place->file->shown;
    int before = place->line > 1;
    PUSH(arena, diff, str_format(arena, "--- %s", name));
    PUSH(arena, diff, str_format(arena, "+++ %s", name));
    PUSH(arena, diff,
         str_format(arena, "@@ -%d,%d +%d,%d @@", place->line - before, 1 + before,
                    place->line - before, 2 + before));
    if (before) {
        Hop above = *place;
        above.line--;
        PUSH(arena, diff,
             str_format(arena, " %s", str_until(arena, start_of_line(hearing, &above), "\n")));
    }
    PUSH(arena, diff, str_format(arena, "+%.*s%s", indent, line, statement));
    PUSH(arena, diff, str_format(arena, " %s", str_until(arena, line, "\n")));
    return diff;
}

static bool on_same_line(const Step *step, const Hop *place) {
    const Hop *other = chain_place(step->chain);
    return other && other->file == place->file && other->cell == place->cell &&
           other->line == place->line;
}

// The program with `added` before the line of `anchor`.
static Program with_steps(const Hearing *hearing, const Step *anchor, Program added) {
    Program program = hearing->followed.program, changed = {0};
    const Step *first = anchor;
    while (first > program.items && on_same_line(first - 1, chain_place(anchor->chain)))
        first--;
    EACH (step, program) {
        for (size_t i = 0; step == first && i < added.count; i++) {
            Step one = added.items[i];
            one.region = anchor->region;
            one.doubts = anchor->doubts & ~(unsigned)DOUBT_OF_LIBRARY;
            PUSH(hearing->arena, changed, one);
        }
        PUSH(hearing->arena, changed, *step);
    }
    return changed;
}

// The preloading statement under the name that the file gives to the module.
static const char *preload_statement(const Hearing *hearing, const Component *component,
                                     const Hop *place) {
    Arena *arena = hearing->arena;
    const char *text = map_get(&hearing->followed.own_texts, place->file->path),
               *line = start_of_line(hearing, place);
    const char *above = line ? str_format(arena, "\n%.*s", (int)(line - text), text) : NULL;
    const char *rest = str_until(
        arena, str_after(above, str_format(arena, "\nimport %s", component->module)), "\n#;,");
    Strings words = str_words(arena, rest, " \t");
    const char *call = component->recipe->preload;
    if (words.count == 2 && str_equal(words.items[0], "as"))
        return str_format(arena, "%s%s", words.items[1], call + strlen(component->module));
    return rest && !words.count ? call
                                : str_format(arena, "import %s; %s", component->module, call);
}

static void try_line(const Patient *patient, const Step *anchor, const Component *component,
                     bool preload) {
    const Hearing *hearing = patient->hearing;
    Arena *arena = hearing->arena;
    const Hop *place = chain_place(anchor->chain);
    if (!place || !place->file->own || hearing->script->kind == SCRIPT_CONSOLE ||
        !any_curable(patient))
        return;
    const char *statement =
        preload ? component->recipe->preload : str_format(arena, "import %s", component->module);
    Strings diff = diff_for(hearing, place,
                            preload ? preload_statement(hearing, component, place) : statement);
    Program added = {0};
    program_import(arena, &added, component, preload);
    Findings after = findings_with(patient, with_steps(hearing, anchor, added), false);
    EACH (finding, patient->findings) {
        if (is_curable(*finding) && verdict_is_avoided(*finding, patient->findings, after)) {
            strings_add(arena, &(*finding)->unless, statement);
            (*finding)->diff = diff;
        }
    }
}

void cures_try(const Hearing *hearing, const Role *role, Findings findings) {
    Patient patient = {hearing, role, findings};
    if (any_curable(&patient))
        try_possible_steps(&patient);
    if (role->use && role->component->recipe->preload)
        try_line(&patient, role->use, role->component, true);
    int tried = 0;
    EACH (other, hearing->replay.roles) {
        if ((*other)->trace && (*other)->import < role->import && tried++ < MOST_SUSPECTS_TRIED)
            try_line(&patient, (*other)->import, role->component, false);
    }
    EACH (other, hearing->trial.components) {
        if (*other != role->component && (*other)->recipe->lends_libraries)
            try_line(&patient, role->import, *other, false);
    }
}
