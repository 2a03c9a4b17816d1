#include "observe/ps_state.h"

#include "observe/guard/cause.h"
#include "os/processes.h"
#include "recipes/recipes.h"

enum { SETTLE_MILLISECONDS = 2000 };

static const struct {
    const char *framework, *file;
} BACKENDS[] = {
#define BACKEND(file) {RECIPE_NAME, (file)},
#include "observe/guard/marks.def"
};

typedef struct {
    LiveState state;
    Message basis;
} Judgement;

// False for a framework that has no such file; `*mapped` tells whether the process has one.
static bool has_backend(const Subject *subject, const char *framework, bool *mapped) {
    bool known = false;
    *mapped = false;
    for (size_t i = 0; i < COUNT_OF(BACKENDS); i++) {
        if (str_equal(BACKENDS[i].framework, framework)) {
            known = true;
            EACH (path, subject->process.mapped)
                *mapped |= str_contains(*path, BACKENDS[i].file);
        }
    }
    return known;
}

// The backend is loaded and there is no context: it has failed, or it is still starting.
static Judgement without_context(const Subject *subject, Findings causes) {
    if (findings_have_error(causes))
        return (Judgement){STATE_FELL_BACK, MSG_PS_BACKEND_WITHOUT_CONTEXT};
    long long left = subject->seen_at + SETTLE_MILLISECONDS - clock_milliseconds();
    if (left > 0)
        sleep_milliseconds((int)left);
    Subject later = subject_look(subject->source, subject->pid);
    if (later.context == CONTEXT_MADE)
        return (Judgement){STATE_GPU, MSG_PS_HAS_CONTEXT};
    if (later.process.mapped.count != subject->process.mapped.count)
        return (Judgement){STATE_UNKNOWN, MSG_PS_STARTING};
    // On Windows no driver is loaded here, so a program may only have loaded the backend ahead.
    return (Judgement){ON_WINDOWS ? STATE_UNKNOWN : STATE_FELL_BACK,
                       MSG_PS_BACKEND_WITHOUT_CONTEXT};
}

bool ps_provider_cannot_load(Findings causes) {
    EACH (cause, causes) {
        if ((*cause)->level == LEVEL_ERROR && (*cause)->effect.stage <= STAGE_LOAD &&
            (*cause)->code != CODE_CPU_ONLY_PACKAGE)
            return true;
    }
    return false;
}

enum { LOAD_ERROR, SESSION, TRACE_COUNT };
static const char *const TRACES[] = {[LOAD_ERROR] = ON_WINDOWS
                                                        ? "\\onnxruntime_providers_cuda.dll\""
                                                        : "providers_cuda.so with error: ",
                                     [SESSION] = " ai.onnx CPUExecutionProvider"};

// A provider that fails to load leaves no mapping, so the heap is asked. The error's text may have
// been overwritten there; the table of CPU kernels, which the first session makes, stays.
static Judgement without_provider(const Subject *subject, Findings causes) {
    if (!ps_provider_cannot_load(causes))
        return (Judgement){STATE_NOT_ASKED, MSG_PS_NO_BACKEND};
    Arena *arena = subject->source->arena;
    bool found[TRACE_COUNT] = {0};
    bool whole =
        process_search_heap(arena, subject->pid, subject->maps, TRACES, found, TRACE_COUNT);
    if (found[LOAD_ERROR])
        return (Judgement){STATE_FELL_BACK, MSG_PS_LOAD_ERROR_IN_MEMORY};
    // By default a session ties each thread of its pool to one core.
    if (found[SESSION] || (!whole && process_has_pinned_thread(arena, subject->pid)))
        return (Judgement){STATE_FELL_BACK, MSG_PS_SESSION_WITHOUT_PROVIDER};
    return whole ? (Judgement){STATE_NOT_ASKED, MSG_PS_NO_SESSION}
                 : (Judgement){STATE_UNKNOWN, MSG_PS_MEMORY_UNREADABLE};
}

static Judgement judge(const Subject *subject, const char *framework, Findings *causes) {
    bool mapped, known = has_backend(subject, framework, &mapped);
    if (mapped || !known) {
        if (subject->context == CONTEXT_MADE)
            return (Judgement){STATE_GPU, MSG_PS_HAS_CONTEXT};
        if (subject->context == CONTEXT_INVISIBLE)
            return (Judgement){STATE_UNKNOWN,
                               ON_WINDOWS ? MSG_PS_NOT_IN_NVML : MSG_PS_CONTEXT_INVISIBLE};
    }
    CheckRequest request = {.session.seen = &subject->process};
    *causes = cause_find(subject->source->arena, request, framework);
    if (mapped)
        return without_context(subject, *causes);
    if (str_equal(framework, ONNXRUNTIME.name))
        return without_provider(subject, *causes);
    // The others leave no trace of having asked in vain.
    if (findings_have_error(*causes) && causes->items[0]->code != CODE_CPU_ONLY_PACKAGE)
        return (Judgement){STATE_UNKNOWN, MSG_PS_CANNOT_REACH};
    return (Judgement){STATE_NOT_ASKED, known ? MSG_PS_NO_BACKEND : MSG_PS_NO_CONTEXT};
}

LiveFramework ps_state(const Subject *subject, const char *framework, Findings *causes) {
    Judgement judgement = judge(subject, framework, causes);
    return (LiveFramework){framework, judgement.state, judgement.basis};
}

bool ps_has_provider(const Subject *subject) {
    bool mapped;
    has_backend(subject, ONNXRUNTIME.name, &mapped);
    return mapped;
}

bool ps_has_session(const Subject *subject) {
    bool found = false;
    process_search_heap(subject->source->arena, subject->pid, subject->maps, &TRACES[SESSION],
                        &found, 1);
    return found;
}
