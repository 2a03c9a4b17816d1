// cuDNN 8.3 to 8.9.3 imports zlibwapi.dll, does not bring it, and then blames its own file.
#include "base/path.h"
#include "binary/pe.h"
#include "diagnose/fixes.h"
#include "diagnose/rules.h"
#include "diagnose/windows.h"
#include "finding/commands.h"
#include "target/target.h"

static bool is_zlib(const char *name) {
    return library_names_equal(name, ZLIBWAPI);
}

bool fault_is_about_zlib(const Fault *fault) {
    return fault->needer && fault->needer->binary->pe && is_zlib(fault->name);
}

// An ordinal says nothing of the function, and each build of zlib numbers them in its own way.
static bool defines(Arena *arena, const Pe *zlib, PeSymbol symbol) {
    if (symbol.name)
        return pe_find_export(zlib, symbol).address != 0;
    const char *meant = zlibwapi_function(arena, symbol.number);
    const char *found = pe_export_name(zlib, symbol.number);
    return meant ? str_equal(found, meant) : found && is_zlib(pe_export_table_name(zlib));
}

// The functions that `needer` takes from zlibwapi.dll and that `zlib` would not give it.
static Strings lacking(Arena *arena, const Pe *needer, const Pe *zlib) {
    const PeImports lists[] = {needer->imports, needer->delay_imports};
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        EACH (import, lists[i]) {
            for (size_t j = 0; is_zlib(import->library) && j < import->symbols.count; j++) {
                PeSymbol symbol = import->symbols.items[j];
                if (!defines(arena, zlib, symbol))
                    strings_add(arena, &names, pe_symbol_text(arena, symbol));
            }
        }
    }
    return names;
}

// One under the right name comes before a stand-in, since it needs no copy.
static const Library *choose_copy(const Facts *facts, Finding *finding, const Library *needer,
                                  const Library *rejected) {
    Arena *arena = facts->arena;
    const Library *best = NULL;
    EACH (entry, facts->inventory) {
        const Library *copy = *entry;
        if (copy->family->product != PRODUCT_ZLIB || (rejected && copy->binary == rejected->binary))
            continue;
        Strings absent = lacking(arena, needer->binary->pe, copy->binary->pe);
        if (absent.count)
            finding_evidence(
                arena, finding,
                SAY(arena, MSG_ZLIB_UNFIT, copy->path, text_short_list(arena, absent)));
        else if (!best || (is_zlib(copy->name) && !is_zlib(best->name)))
            best = copy;
    }
    return best;
}

static void offer_zlib(const Facts *facts, Finding *finding, const Library *needer,
                       const Library *rejected) {
    Arena *arena = facts->arena;
    const Library *copy = choose_copy(facts, finding, needer, rejected);
    if (copy && is_zlib(copy->name)) {
        finding->code = rejected ? finding->code : CODE_LIBRARY_NOT_ON_PATH;
        finding_evidence(arena, finding, SAY(arena, MSG_IS_IN, ZLIBWAPI, copy->folder));
        PUSH(arena, finding->fix.copies, copy);
        fix_make_loadable(facts, finding, MSG_FIX_EXTEND_PATH, strings_of(arena, copy->folder));
        return;
    }
    if (copy)
        finding_evidence(arena, finding, SAY(arena, MSG_ZLIB_STANDS_IN, copy->path));
    if (!facts->python) {
        finding_fix(arena, finding, text_of(copy ? MSG_FIX_COPY_ZLIB : MSG_FIX_GET_ZLIB), NULL);
        return;
    }
    PackageChange change = {.specs = strings_of(arena, ZLIBWAPI),
                            .alone = true,
                            .zlib = true,
                            .zlib_source = copy ? copy->path : NULL};
    finding->fix.packages = arena_copy(arena, &change, sizeof change);
    finding_fix(arena, finding, text_of(copy ? MSG_FIX_ZLIB_FROM_DISK : MSG_FIX_ZLIB_FROM_PACKAGE),
                command_ongpu_fix(arena, facts->python));
}

static void report_fault(const Facts *facts, Findings *findings, const Fault *fault,
                         Effect effect) {
    Arena *arena = facts->arena;
    const Problem *problem = &fault->problem;
    const char *needer = path_name(fault->needer->path);
    Code code = problem->kind == PROBLEM_NOT_FOUND       ? CODE_LIBRARY_MISSING
                : problem->kind == PROBLEM_UNUSABLE_FILE ? CODE_LIBRARY_CORRUPT
                                                         : CODE_SYMBOL_MISSING;
    Finding *finding = finding_add(arena, findings, code, effect,
                                   SAY(arena, fault->library ? MSG_ZLIB_UNUSABLE : MSG_ZLIB_MISSING,
                                       library_title(arena, fault->needer)));
    finding_subject(arena, finding, ZLIBWAPI);
    finding_evidence(arena, finding, SAY(arena, MSG_ZLIB_BLAME, needer, fault->needer->folder));
    if (fault->library && problem->kind == PROBLEM_UNUSABLE_FILE)
        finding_evidence(arena, finding,
                         SAY(arena, MSG_CANNOT_READ, fault->library->path,
                             problem->file->defect ? describe_defect(arena, problem->file)
                                                   : text_of(MSG_FOREIGN_PROCESSOR)));
    else if (fault->library)
        finding_evidence(arena, finding,
                         SAY(arena, MSG_ZLIB_UNFIT, fault->library->path, problem->symbol));
    offer_zlib(facts, finding, fault->needer, fault->library);
}

// A renamed zlib.dll loads, and then answers each ordinal with another function.
static void check_loaded(const Facts *facts, Findings *findings, const UsedLibrary *zlib) {
    Arena *arena = facts->arena;
    EACH (used, facts->trace->libraries) {
        const Library *needer = used->library;
        Strings wrong = needer && needer->binary->pe
                            ? lacking(arena, needer->binary->pe, zlib->library->binary->pe)
                            : (Strings){0};
        if (!wrong.count)
            continue;
        Finding *finding = finding_add(arena, findings, CODE_FAKE_SONAME_LINK,
                                       (Effect){STAGE_FIRST_USE, VERDICT_UNKNOWN},
                                       SAY(arena, MSG_ZLIB_UNUSABLE, library_title(arena, needer)));
        finding_subject(arena, finding, ZLIBWAPI);
        finding_evidence(
            arena, finding,
            SAY(arena, MSG_ZLIB_UNFIT, zlib->library->path, text_short_list(arena, wrong)));
        offer_zlib(facts, finding, needer, zlib->library);
        return;
    }
}

void rule_zlib(const Facts *facts, Findings *findings) {
    const Fault *first = NULL;
    Effect effect = HARMLESS;
    EACH (fault, facts->trace->faults) {
        if (fault_is_about_zlib(fault)) {
            first = first ? first : fault;
            effect = effect_first(effect, fault->effect);
        }
    }
    const UsedLibrary *loaded = trace_library(facts->trace, FAMILY_ZLIB);
    if (first)
        report_fault(facts, findings, first, effect);
    else if (loaded && loaded->library->binary->pe && !loaded->library->binary->defect)
        check_loaded(facts, findings, loaded);
}
