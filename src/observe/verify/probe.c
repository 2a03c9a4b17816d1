#include "observe/verify/probe.h"

#include "base/path.h"

Probe *probe_add(const Setting *setting, Probes *probes, ProbeKind kind, const char *name,
                 const char *title) {
    Probe *probe = NEW(setting->arena, Probe);
    *probe = (Probe){
        kind, name, title, .gpu = NO_GPU, .predicted = VERDICT_UNKNOWN, .outcome = OUTCOME_SKIPPED};
    PUSH(setting->arena, *probes, probe);
    return probe;
}

void probe_set_command(const Setting *setting, Probe *probe, Strings words, int seconds) {
    probe->process =
        (Subprocess){words, .limit_ms = setting->limit_ms ? setting->limit_ms : seconds * 1000,
                     .isolated = true, .lane = probe->gpu};
    EACH (entry, setting->request->session.overrides)
        PUSH(setting->arena, probe->process.variables, *entry);
}

void probe_log_loader(const Setting *setting, Probe *probe) {
    Arena *arena = setting->arena;
    probe->loader_log = path_join(arena, setting->folder, "loader");
    PUSH(arena, probe->process.variables, "LD_DEBUG=files");
    PUSH(arena, probe->process.variables,
         str_format(arena, "LD_DEBUG_OUTPUT=%s", probe->loader_log));
}

const TaskResult *probe_result(const Probe *probe, const char *task) {
    EACH (result, probe->results) {
        if (str_equal(result->name, task) && result->error >= 0)
            return result;
    }
    return NULL;
}

const char *outcome_name(Outcome outcome) {
    static const char *const NAMES[] = {"passed", "skipped", "cpu-only", "cpu-fallback",
                                        "wrong",  "failed",  "crashed",  "timed-out"};
    return NAMES[outcome];
}
