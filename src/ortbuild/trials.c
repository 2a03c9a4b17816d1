#include "ortbuild/trials.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/variables.h"
#include "machine/shims.h"
#include "os/disk.h"

#include <string.h>

enum { LONGEST_COMPLAINT = 300, ERROR_WEIGHT = 100 };

Strings trial_words(Arena *arena, const char *const *words, size_t count) {
    Strings list = {0};
    for (size_t i = 0; i < count; i++) {
        if (words[i])
            PUSH(arena, list, words[i]);
    }
    return list;
}

SubprocessResult trial_command(Trials *trials, Strings words) {
    Arena *arena = trials->arena;
    const char *key = quote_command(arena, words);
    SubprocessResult *result = map_get(&trials->outcomes, key);
    if (!result) {
        result = NEW(arena, SubprocessResult);
        *result = subprocess_run(arena, (Subprocess){words, strings_of(arena, "LC_ALL=C")});
        map_put(arena, &trials->outcomes, key, result);
    }
    return *result;
}

const char *trial_file(Trials *trials, const char *name, const char *text) {
    const char *path = path_join(trials->arena, trials->scratch, name);
    // Where this fails, the compiler names the absent file.
    if (text && !source_exists(trials->source, path))
        disk_write_new(trials->arena, path, text);
    return path;
}

const char *trial_complaint(Arena *arena, SubprocessResult result) {
    Strings lines =
        str_words(arena, str_empty(result.errors) ? result.output : result.errors, "\r\n");
    if (!lines.count)
        return SAY(arena, MSG_BUILD_SILENT_STATUS, str_number(arena, result.status));
    const char *best = lines.items[0];
    EACH (line, lines) {
        const char *lower = str_lower(arena, *line);
        if ((str_contains(lower, "error") || str_contains(lower, "fatal")) &&
            !str_starts(lower, "collect2") && !str_starts(lower, " ")) {
            best = *line;
            break;
        }
    }
    return strlen(best) > LONGEST_COMPLAINT ? str_slice(arena, best, LONGEST_COMPLAINT) : best;
}

const char *trial_variable(const Trials *trials, const char *name) {
    return variable_nonempty(trials->survey->variables, name);
}

static bool can_run(const Source *source, const char *path) {
    FileInfo info = source_info(source, path);
    return info.kind == FILE_REGULAR && info.executable;
}

const char *trial_program(const Trials *trials, const char *name) {
    const char *search = trial_variable(trials, "PATH");
    if (strchr(name, '/'))
        return can_run(trials->source, name) ? source_tidy_path(trials->source, name) : NULL;
    return search ? command_on_path(trials->source, search, name, NULL) : NULL;
}

Strings trial_programs(const Trials *trials, const char *pattern) {
    const char *search = trial_variable(trials, "PATH");
    Strings folders = path_list(trials->arena, search ? search : ""), found = {0};
    EACH (folder, folders) {
        Strings matches = path_is_absolute(*folder) ? source_glob(trials->source, *folder, pattern)
                                                    : (Strings){0};
        EACH (match, matches) {
            if (can_run(trials->source, *match))
                strings_add(trials->arena, &found, *match);
        }
    }
    return found;
}

Finding *build_error(Arena *arena, Findings *findings, Code code, const char *subject,
                     const char *message) {
    Finding *finding =
        finding_add(arena, findings, code, (Effect){STAGE_IMPORT, VERDICT_FAILS}, message);
    finding_subject(arena, finding, subject);
    return finding;
}

Finding *build_warning(Arena *arena, Findings *findings, Code code, const char *subject,
                       const char *message) {
    Finding *finding = finding_add(arena, findings, code, HARMLESS, message);
    finding_subject(arena, finding, subject);
    return finding;
}

void findings_append(Arena *arena, Findings *findings, Findings more) {
    EACH (finding, more)
        PUSH(arena, *findings, *finding);
}

int findings_weight(Findings findings) {
    int weight = 0;
    EACH (finding, findings)
        weight += (*finding)->level == LEVEL_ERROR ? ERROR_WEIGHT : 1;
    return weight;
}
