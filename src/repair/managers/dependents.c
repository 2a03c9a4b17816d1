#include "repair/managers/dependents.h"

#include "base/path.h"

// `clause` has neither blanks, quotes nor brackets.
static bool clause_holds(Arena *arena, const Python *python, const char *clause) {
    if (str_starts(clause, "python_version") || str_starts(clause, "python_full_version"))
        return spec_accepts(arena, clause, version_text(arena, python->version));
    return str_equal(clause, "platform_system==Linux") || str_equal(clause, "sys_platform==linux");
}

// A marker that is not understood, such as an extra's, counts as false: no repair stops on a guess.
static bool marker_holds(Arena *arena, const Python *python, const char *marker) {
    if (str_contains(marker, " or "))
        return false;
    Strings clauses =
        str_words(arena, marker ? str_replace(arena, marker, " and ", "&") : NULL, "&");
    EACH (clause, clauses) {
        if (!clause_holds(arena, python,
                          strings_join(arena, str_words(arena, *clause, " '\"()"), "")))
            return false;
    }
    return true;
}

// The release that would replace the installed package `name`, or NULL.
static const char *replacement(const Resolution *resolution, const char *name) {
    // NVIDIA's wheels are pinned more tightly than need be, and the staged check judges them.
    if (!strings_contain(resolution->dropped, name) || str_starts(name, "nvidia-"))
        return NULL;
    EACH (package, resolution->added) {
        if (str_equal(package->name, name))
            return strrchr(package->spec, '=') + 1;
    }
    return NULL;
}

static Clash clash_of(const Draft *draft, const Python *python, const Resolution *resolution,
                      const Package *dependent) {
    Arena *arena = draft->arena;
    Source source = draft_source(draft);
    PackageRequirements requirements = package_requirements(&source, dependent);
    EACH (wanted, requirements) {
        const char *release = *wanted->range ? replacement(resolution, wanted->name) : NULL;
        const Package *installed = release ? package_named(python->packages, wanted->name) : NULL;
        if (installed && spec_accepts(arena, wanted->range, installed->version) &&
            !spec_accepts(arena, wanted->range, release) &&
            marker_holds(arena, python, wanted->marker))
            return (Clash){dependent, wanted->name, wanted->range};
    }
    return (Clash){0};
}

Clash dependents_clash(const Draft *draft, const Python *python, const Resolution *resolution) {
    Clash clash = {0};
    EACH (package, python->packages) {
        if (resolution->dropped.count && !clash.dependent &&
            !strings_contain(resolution->dropped, (*package)->name))
            clash = clash_of(draft, python, resolution, *package);
    }
    return clash;
}

PackageChange dependents_respect(Arena *arena, PackageChange change, Clash clash) {
    Strings specs = {0};
    bool named = false;
    EACH (spec, change.specs) {
        bool same = str_equal(spec_name(arena, *spec), clash.name);
        named |= same;
        PUSH(arena, specs,
             same ? str_format(arena, "%s%s%s", *spec, strpbrk(*spec, "<>=!~") ? "," : "",
                               clash.range)
                  : *spec);
    }
    if (!named)
        PUSH(arena, specs, str_format(arena, "%s%s", clash.name, clash.range));
    change.specs = specs;
    return change;
}
