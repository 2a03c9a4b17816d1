#include "observe/verify/prediction.h"

#include "base/path.h"

typedef struct {
    Arena *arena;
    Strings lines, subjects;
} Differences;

static void add(Differences *differences, const char *subject, const char *line) {
    strings_add(differences->arena, &differences->subjects, subject);
    strings_add(differences->arena, &differences->lines, line);
}

static bool is_predicted(const Source *source, const Probe *probe, const char *path) {
    EACH (used, probe->libraries) {
        if (used->library && source_same_file(source, used->library->path, path))
            return true;
    }
    return false;
}

// The mapped file that stands where `used` was predicted, or NULL.
static const char *rival_of(const Source *source, const Probe *probe, const UsedLibrary *used) {
    const char *stem = so_stem(source->arena, used->name), *rival = NULL;
    EACH (path, probe->mapped) {
        const char *name = path_name(*path);
        if (used->library && source_same_file(source, used->library->path, *path))
            return NULL;
        // Another major does not answer to a name that is absent. The driver's file has its own.
        bool answers = used->library || family_of(name)->product == PRODUCT_DRIVER ||
                       so_version(name).part[0] == so_version(used->name).part[0];
        if (answers && str_equal(so_stem(source->arena, name), stem) &&
            !is_predicted(source, probe, *path))
            rival = *path;
    }
    return rival;
}

static void compare_files(const Source *source, const Probe *probe, Differences *differences) {
    EACH (used, probe->libraries) {
        // Only a replay's request has a needer; without one, nothing was predicted.
        const char *rival = used->library || used->needed_by ? rival_of(source, probe, used) : NULL;
        if (rival)
            add(differences, used->name,
                used->library ? SAY(source->arena, MSG_VERIFY_OTHER_FILE, probe->title, rival,
                                    used->library->path)
                              : SAY(source->arena, MSG_VERIFY_FILE_AFTER_ALL, probe->title, rival));
    }
}

static void compare_verdict(const Probe *probe, Differences *differences) {
    bool lost = probe->predicted >= VERDICT_CPU_FALLBACK;
    if ((lost && probe->outcome == OUTCOME_PASSED) ||
        (probe->predicted == VERDICT_GPU && probe_failed(probe)))
        add(differences, probe->name,
            SAY(differences->arena, MSG_VERIFY_OTHER_VERDICT, probe->title,
                verdict_name(probe->predicted), outcome_name(probe->outcome)));
}

static bool is_refuted(const Finding *finding, Probes probes, bool whole) {
    // One kernel shows that there is a GPU, whatever else fails.
    bool denies_gpu = code_is_about_driver(finding->code) && finding->code != CODE_DRIVER_TOO_OLD &&
                      finding->code != CODE_DRIVER_LIBRARY_SHADOWED;
    bool passed = false, open = !whole;
    EACH (probe, probes) {
        EACH (suspect, (*probe)->suspects) {
            passed |= *suspect == finding && (*probe)->outcome == OUTCOME_PASSED;
            open |= *suspect == finding && (*probe)->outcome != OUTCOME_PASSED;
        }
    }
    return passed && (denies_gpu || !open);
}

void prediction_compare(const Source *source, Probes probes, bool whole, Findings *findings) {
    Arena *arena = source->arena;
    Differences differences = {arena};
    EACH (probe, probes) {
        compare_verdict(*probe, &differences);
        compare_files(source, *probe, &differences);
    }
    EACH (entry, *findings) {
        Finding *finding = *entry;
        if (finding->level != LEVEL_ERROR || !is_refuted(finding, probes, whole))
            continue;
        finding->level = LEVEL_WARNING;
        if (finding->effect.verdict >= VERDICT_CPU_FALLBACK)
            add(&differences, NULL, SAY(arena, MSG_VERIFY_REFUTED, code_name(finding->code)));
        finding->effect = HARMLESS;
    }
    if (!differences.lines.count)
        return;
    Finding *finding = finding_add(arena, findings, CODE_PREDICTION_WRONG, HARMLESS,
                                   text_of(MSG_VERIFY_PREDICTION_WRONG));
    finding->subjects = differences.subjects;
    finding->evidence = differences.lines;
    finding_fix(arena, finding, text_of(MSG_VERIFY_FIX_PREDICTION), NULL);
}
