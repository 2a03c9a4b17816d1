// Names the wheels that stand in each other's way, in the findings that they cause.
#include "base/path.h"
#include "diagnose/rules.h"
#include "finding/commands.h"

static const char *describe(Arena *arena, const Intruder *intruder) {
    return SAY(arena, intruder->overwrote ? MSG_WHEEL_OVERWROTE : MSG_WHEEL_SHADOWS,
               intruder->library->owner->name, intruder->wanted->name,
               path_name(intruder->library->path));
}

static Finding *finding_about(Findings findings, const Family *family) {
    EACH (finding, findings) {
        EACH (subject, (*finding)->subjects) {
            if (family_of(*subject) == family && diagnose_depends_on_search(*finding))
                return *finding;
        }
    }
    return NULL;
}

// Removing a wheel deletes the files that it shares, so the others come again.
static PackageChange removal(Arena *arena, const Intruder *intruder) {
    PackageChange change = {.alone = true};
    EACH (package, intruder->unneeded)
        PUSH(arena, change.remove, (*package)->name);
    Packages again = intruder->damaged;
    if (!again.count)
        PUSH(arena, again, intruder->wanted);
    EACH (entry, again) {
        const Package *package = *entry;
        PUSH(arena, change.remove, package->name);
        PUSH(arena, change.specs,
             package->version ? str_format(arena, "%s==%s", package->name, package->version)
                              : package->name);
    }
    return change;
}

static void blame(const Facts *facts, Finding *finding, const Intruder *intruder) {
    Arena *arena = facts->arena;
    finding->evidence.count = finding->evidence.count > 0; // what the loader says
    finding->code = CODE_PACKAGE_CONFLICT;
    finding->message = describe(arena, intruder);
    finding->fix = (Fix){0};
    finding_subject(arena, finding, intruder->library->owner->name);
    finding_subject(arena, finding, intruder->wanted->name);
    PackageChange change = removal(arena, intruder);
    const char *advice = text_of(MSG_FIX_REMOVE_LEFTOVERS);
    if (!intruder->unneeded.count)
        finding_fix(arena, finding, SAY(arena, MSG_FIX_APART_FROM_CUDA, facts->trace->title), NULL);
    else
        finding_fix_packages(arena, finding, advice, facts->python, change);
}

void rule_intruders(const Facts *facts, Findings *findings) {
    Arena *arena = facts->arena;
    Finding *blamed = NULL;
    EACH (intruder, facts->trace->intruders) {
        Finding *finding = finding_about(*findings, intruder->library->family);
        // The other codes come with a fix that takes nothing from anyone.
        if (finding && intruder->unneeded.count &&
            (finding->code == CODE_LIBRARY_MIXED || finding->code == CODE_LIBRARY_NOT_ON_PATH))
            blame(facts, finding, intruder);
        blamed = finding ? finding : blamed;
    }
    EACH (intruder, facts->trace->intruders) {
        if (!blamed) {
            blamed = finding_add(arena, findings, CODE_PACKAGE_CONFLICT, HARMLESS, NULL);
            blame(facts, blamed, intruder);
        } else if (!str_equal(blamed->message, describe(arena, intruder))) {
            finding_evidence(arena, blamed, describe(arena, intruder));
        }
    }
}
