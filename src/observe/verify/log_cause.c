#include "observe/verify/log_cause.h"

#include "explain/explain.h"

Finding *log_cause(Arena *arena, const char *log, Findings *findings) {
    ExplainResult result = explain_text(arena, log, strlen(log), NULL);
    if (!result.causes.count)
        return NULL;
    Explanation likeliest = result.causes.items[0];
    EACH (candidate, result.causes) {
        EACH (known, *findings) {
            if ((*known)->code == candidate->finding->code && (*known)->level != LEVEL_NOTE)
                return *known;
        }
    }
    if (likeliest.basis == BASIS_CANDIDATE) {
        likeliest.finding->level = LEVEL_WARNING;
        finding_fix(arena, likeliest.finding, result.next.reading, result.next.command);
    }
    PUSH(arena, *findings, likeliest.finding);
    return likeliest.finding;
}
