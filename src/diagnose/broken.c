// Libraries that the loader finds and then cannot use.
#include "base/path.h"
#include "base/quote.h"
#include "base/shell.h"
#include "binary/demangle.h"
#include "diagnose/fixes.h"
#include "diagnose/rules.h"
#include "diagnose/windows.h"
#include "finding/commands.h"
#include "target/target.h"

bool fault_is_false_name(const Fault *fault) {
    return fault->library && !fault->library->binary->defect &&
           library_poses_as(fault->library, fault->name) &&
           (fault->library->family || fault->problem.kind == PROBLEM_VERSION_MISSING);
}

static void add_false_name(const Facts *facts, Finding *finding, const char *name,
                           const Library *library, Libraries *posers) {
    Arena *arena = facts->arena;
    finding_subject(arena, finding, path_name(name));
    finding_evidence(arena, finding,
                     SAY(arena, library->link ? MSG_LINK_POSES : MSG_COPY_POSES, library->path,
                         library->binary->soname));
    PUSH(arena, *posers, library);
}

// A renamed file may be the only copy of its own version, so only links are deleted.
static void fix_false_names(const Facts *facts, Finding *finding, Libraries posers) {
    Arena *arena = facts->arena;
    Strings links = {0}, files = {0};
    EACH (poser, posers)
        strings_add(arena, (*poser)->link ? &links : &files, (*poser)->path);
    finding->fix.false_links = links;
    if (shell_current() != SHELL_POSIX) {
        finding_fix(arena, finding, text_of(MSG_FIX_REMOVE_FALSE_NAMES), NULL);
        EACH (poser, posers)
            finding_fix(arena, finding, NULL,
                        shell_move_file(arena, (*poser)->path,
                                        str_format(arena, "%s.disabled", (*poser)->path)));
        return;
    }
    finding_fix(arena, finding, text_of(MSG_FIX_REMOVE_FALSE_NAMES),
                links.count ? command_on_files(arena, facts->python, "rm --", links) : NULL);
    EACH (file, files) {
        Strings paths = strings_of(arena, *file);
        PUSH(arena, paths, str_format(arena, "%s.disabled", *file));
        finding_fix(arena, finding, NULL, command_on_files(arena, facts->python, "mv --", paths));
    }
}

void rule_false_names(const Facts *facts, Findings *findings) {
    Arena *arena = facts->arena;
    Findings own = {0};
    Finding *finding = finding_add(arena, &own, CODE_FAKE_SONAME_LINK, HARMLESS, NULL);
    Libraries posers = {0};
    const char *version = NULL;
    EACH (fault, facts->trace->faults) {
        if (fault_is_false_name(fault)) {
            add_false_name(facts, finding, fault->name, fault->library, &posers);
            finding->effect = effect_first(finding->effect, fault->effect);
            if (fault->problem.version && !version)
                version = fault->problem.version;
        }
    }
    if (version)
        finding_evidence(arena, finding, SAY(arena, MSG_LOADER_SAYS_VERSION, version));
    bool refused = posers.count > 0;
    // Without symbol versions the loader takes such a file, and calls into it are a gamble.
    EACH (used, facts->trace->libraries) {
        if (used->library && library_poses_as(used->library, used->name))
            add_false_name(facts, finding, used->name, used->library, &posers);
    }
    if (!posers.count)
        return;
    if (!refused)
        finding->effect = (Effect){STAGE_FIRST_USE, VERDICT_UNKNOWN};
    finding->level = level_of(finding->effect);
    finding->message = text_of(refused ? MSG_FALSE_NAME_REFUSED : MSG_FALSE_NAME_ACCEPTED);
    fix_false_names(facts, finding, posers);
    PUSH(arena, *findings, finding);
}

// Faults with one cause share a finding: the same code about the same file.
static Finding *finding_for(const Facts *facts, Findings *findings, const Fault *fault, Code code,
                            const char *subject) {
    EACH (entry, *findings) {
        Finding *finding = *entry;
        if (finding->code == code && strings_contain(finding->subjects, subject)) {
            finding->effect = effect_first(finding->effect, fault->effect);
            finding->level = level_of(finding->effect);
            return NULL;
        }
    }
    Finding *finding = finding_add(facts->arena, findings, code, fault->effect, NULL);
    finding_subject(facts->arena, finding, subject);
    return finding;
}

static const char *refusal_reason(Arena *arena, const Problem *problem) {
    static const Message REASONS[] = {[REFUSAL_EXECUTABLE] = MSG_REFUSED_PROGRAM,
                                      [REFUSAL_NOT_DYNAMIC] = MSG_REFUSED_NOT_DYNAMIC,
                                      [REFUSAL_NO_DLOPEN] = MSG_REFUSED_NO_DLOPEN,
                                      [REFUSAL_OTHER_SYSTEM] = MSG_DEFECT_NOT_ELF};
    if (problem->kind == PROBLEM_NOT_FOUND)
        return text_of(MSG_FILE_ABSENT);
    return REASONS[problem->refusal] ? text_of(REASONS[problem->refusal])
                                     : describe_defect(arena, problem->file);
}

static void report_preload(const Facts *facts, Findings *findings, const Fault *fault) {
    Finding *finding = finding_for(facts, findings, fault, CODE_PRELOAD_IGNORED, fault->name);
    if (finding) {
        finding->message = SAY(facts->arena, MSG_PRELOAD_IGNORED, fault->name,
                               refusal_reason(facts->arena, &fault->problem));
        finding_fix(facts->arena, finding, text_of(MSG_FIX_PRELOAD), NULL);
    }
}

static void report_unusable(const Facts *facts, Findings *findings, const Fault *fault) {
    Arena *arena = facts->arena;
    const char *name = path_name(fault->name);
    Finding *finding = finding_for(facts, findings, fault, CODE_LIBRARY_CORRUPT, name);
    if (!finding)
        return;
    const Binary *binary = fault->problem.file;
    finding->message =
        SAY(arena, MSG_UNUSABLE, name,
            (facts->windows ? dll_refusal_reason : refusal_reason)(arena, &fault->problem));
    finding_evidence(
        arena, finding,
        SAY(arena, MSG_FILE_NEEDED_BY, fault->library->path, fault_needer(facts, fault)));
    if (binary->defect == DEFECT_TRUNCATED && binary->expected_size > binary->file.info.size)
        finding_evidence(arena, finding,
                         SAY(arena, MSG_EXPECTED_SIZE,
                             str_format(arena, "%llu", (unsigned long long)binary->expected_size)));
    if (!facts->windows)
        fix_reinstall(facts, finding, fault->library);
    else
        fix_unusable_dll(facts, finding, fault);
}

static void report_stack(const Facts *facts, Findings *findings, const Fault *fault) {
    Arena *arena = facts->arena;
    const char *name = path_name(fault->name);
    Finding *finding = finding_for(facts, findings, fault, CODE_EXECSTACK_REFUSED, name);
    if (!finding)
        return;
    finding->message = SAY(arena, MSG_EXECSTACK, name, version_text(arena, facts->glibc->version));
    finding_evidence(
        arena, finding,
        SAY(arena, MSG_FILE_NEEDED_BY, fault->library->path, fault_needer(facts, fault)));
    finding_fix(arena, finding, text_of(MSG_FIX_EXECSTACK),
                str_format(arena, "patchelf --clear-execstack %s",
                           quote_shell(arena, fault->library->path)));
}

// Taking a folder off the path is a fix only where the search then finds another copy.
static bool unshadow(const Facts *facts, Finding *finding, const Fault *fault) {
    EACH (place, fault->places) {
        if (place->state == PLACE_FOUND &&
            !str_equal(path_normalize(facts->arena, place->path), fault->library->path))
            return fix_unshadow(facts, finding, fault->library);
    }
    return false;
}

static bool has_other_copy(const Facts *facts, const Library *library) {
    EACH (copy, facts->inventory) {
        if ((*copy)->binary != library->binary &&
            str_equal(path_name((*copy)->path), path_name(library->path)))
            return true;
    }
    return false;
}

static void fix_cxx_runtime(const Facts *facts, Finding *finding, const Fault *fault) {
    Arena *arena = facts->arena;
    if (unshadow(facts, finding, fault))
        return;
    if (facts->python && facts->python->kind == PYTHON_CONDA)
        finding_fix(
            arena, finding, text_of(MSG_FIX_CXX_CONDA),
            command_conda_install(arena, facts->python, str_words(arena, "libstdcxx libgcc", " ")));
    else
        finding_fix(arena, finding, text_of(MSG_FIX_NEWER_SYSTEM), NULL);
}

static void report_version(const Facts *facts, Findings *findings, const Fault *fault) {
    Arena *arena = facts->arena;
    const char *name = path_name(fault->name), *version = fault->problem.version;
    bool cxx = str_starts(name, "libstdc++") || str_starts(name, "libgcc_s");
    Finding *finding = finding_for(facts, findings, fault,
                                   cxx ? CODE_CXX_RUNTIME_TOO_OLD : CODE_LIBRARY_TOO_OLD, name);
    if (!finding)
        return;
    finding->message = SAY(arena, MSG_VERSION_MISSING, name, fault_needer(facts, fault));
    finding_evidence(arena, finding, SAY(arena, MSG_LACKS_VERSION, fault->library->path, version));
    if (cxx)
        fix_cxx_runtime(facts, finding, fault);
    else if (!unshadow(facts, finding, fault))
        finding_fix(arena, finding,
                    str_starts(version, "GLIBC_") ? text_of(MSG_FIX_NEWER_SYSTEM)
                                                  : SAY(arena, MSG_FIX_NEWER_LIBRARY, name),
                    NULL);
}

static void report_mixed(const Facts *facts, Findings *findings, const Fault *fault) {
    Arena *arena = facts->arena;
    const Library *library = fault->library, *needer = fault->needer;
    const char *name = path_name(fault->name);
    Finding *finding = finding_for(facts, findings, fault, CODE_LIBRARY_MIXED, name);
    if (!finding)
        return;
    finding->message = SAY(arena, MSG_MIXED, path_name(needer->path), name);
    finding_evidence(arena, finding,
                     SAY(arena, MSG_LACKS_SYMBOL, library->path, fault->problem.symbol));
    const Library *pair[] = {needer, library};
    for (size_t i = 0; i < COUNT_OF(pair); i++) {
        if (pair[i]->family)
            finding_evidence(arena, finding,
                             SAY(arena, MSG_IS_IN, library_title(arena, pair[i]),
                                 library_whereabouts(arena, pair[i])));
    }
    fix_offer_copy(facts, finding, library, needer->family == library->family ? needer : NULL);
    if (unshadow(facts, finding, fault) ||
        (has_other_copy(facts, needer) && fix_unshadow(facts, finding, needer)))
        return;
    Strings names = strings_of(arena, name);
    // nvJitLink is numbered like the toolkit, and a newer one serves every older library.
    Version least = needer->family == library->family ? needer->version
                    : library->family->id == FAMILY_NVJITLINK && facts->trace->cuda.count > 1
                        ? version_head(facts->trace->cuda, 2)
                        : version_of(library->version.part[0], library->version.part[1] + 1);
    // Another CUDA's numbers are no floor for this one's.
    bool other_cuda = library->cuda_major && library->cuda_major != facts->trace->cuda.part[0];
    fix_install(facts, finding, names, other_cuda ? (Version){0} : least, fault->places);
}

static void report_symbol(const Facts *facts, Findings *findings, const Fault *fault) {
    Arena *arena = facts->arena;
    const char *needer = fault_needer(facts, fault);
    Finding *finding = finding_for(facts, findings, fault, CODE_SYMBOL_MISSING, needer);
    if (!finding)
        return;
    Strings symbols = {0};
    EACH (other, facts->trace->faults) {
        if (other->needer != fault->needer || other->problem.kind != PROBLEM_SYMBOL_MISSING)
            continue;
        strings_add(arena, &symbols, other->problem.symbol);
        if (other->library)
            finding_evidence(arena, finding, SAY(arena, MSG_EXPECTED_IN, other->library->path));
    }
    EACH (symbol, symbols) {
        finding_subject(arena, finding, *symbol);
        *symbol = demangle(arena, *symbol);
    }
    finding->message = SAY(arena, MSG_SYMBOLS_MISSING, needer, text_short_list(arena, symbols));
    if (fault->effect.verdict == VERDICT_GPU)
        finding_evidence(arena, finding, text_of(MSG_SYMBOLS_LAZY));
    if (!fault->library || !unshadow(facts, finding, fault))
        finding_fix(arena, finding, SAY(arena, MSG_FIX_SYMBOLS, needer), NULL);
}

static void report_fault(const Facts *facts, Findings *findings, const Fault *fault) {
    const Problem *problem = &fault->problem;
    const Family *family = fault->library ? fault->library->family : NULL;
    bool ignored = problem->request && problem->request->preload &&
                   fault->effect.verdict == VERDICT_GPU && problem->kind <= PROBLEM_UNUSABLE_FILE;
    if (ignored) {
        report_preload(facts, findings, fault);
    } else if (problem->kind == PROBLEM_UNUSABLE_FILE) {
        report_unusable(facts, findings, fault);
    } else if (problem->kind == PROBLEM_EXECUTABLE_STACK) {
        report_stack(facts, findings, fault);
    } else if (problem->kind == PROBLEM_VERSION_MISSING) {
        report_version(facts, findings, fault);
    } else if (problem->kind == PROBLEM_SYMBOL_MISSING) {
        bool nvidia = family && family->product != PRODUCT_DRIVER && fault->needer;
        (nvidia           ? report_mixed
         : facts->windows ? report_missing_exports
                          : report_symbol)(facts, findings, fault);
    } else if (problem->kind == PROBLEM_TOO_MANY_FILES) {
        Finding *finding = finding_for(facts, findings, fault, CODE_LOADER_UNSUPPORTED, "limit");
        if (finding)
            finding->message = SAY(facts->arena, MSG_TOO_MANY_FILES,
                                   str_number(facts->arena, PROCESS_MOST_OBJECTS));
    }
}

void rule_broken_libraries(const Facts *facts, Findings *findings) {
    EACH (fault, facts->trace->faults) {
        if (!fault_is_false_name(fault) && !fault_is_about_zlib(fault))
            report_fault(facts, findings, fault);
    }
}
