#include "observe/guard/watch.h"

#include "observe/guard/cause.h"
#include "observe/guard/context.h"
#include "recipes/recipes.h"

static void forget(Sighting *sighting) {
    if (sighting->memory)
        arena_destroy(sighting->memory);
    *sighting = (Sighting){0};
}

// Each has memory of its own, as a command may start any number of processes.
static void sight(Sighting *sighting, const Event *event) {
    forget(sighting);
    sighting->memory = arena_create();
    sighting->process = live_process(&(Source){sighting->memory, .cwd = "/"}, event->pid);
    sighting->event = *event;
}

static Findings causes_in(Arena *arena, const Sighting *sighting, const char *framework) {
    if (!sighting->memory)
        return (Findings){0};
    CheckRequest request = {.session.seen = &sighting->process,
                            .provider = sighting->event.tensorrt_only ? "tensorrt" : NULL};
    if (*sighting->event.visible_devices)
        request.session.overrides = strings_of(arena, sighting->event.visible_devices);
    return cause_find(arena, request, framework);
}

static void report_fallback(Watch *watch, Message proof) {
    Arena *arena = watch->arena;
    const Event *event = &watch->doubted.event;
    const char *pid = str_number(arena, event->pid), *command = watch->doubted.process.command;
    Finding *finding = cause_observed(arena, CODE_FELL_BACK, ONNXRUNTIME.name,
                                      SAY(arena, MSG_FELL_BACK, ONNXRUNTIME.name, pid, command));
    finding_subject(arena, finding, pid);
    finding_evidence(arena, finding, SAY(arena, proof, event->tensorrt_only ? "TensorRT" : "CUDA"));
    if (*event->error)
        finding_evidence(arena, finding,
                         SAY(arena, MSG_ITS_ERROR, cause_short_error(arena, event->error)));
    else if (event->device_error)
        finding_evidence(arena, finding,
                         SAY(arena, MSG_DEVICE_ERROR, str_number(arena, event->device_error)));
    cause_report(arena, &watch->findings, finding,
                 causes_in(arena, &watch->doubted, ONNXRUNTIME.name));
    watch->fell_back = true;
}

bool watch_event(Watch *watch, const Event *event) {
    if (watch->fell_back) // one report is enough, and it refers to the sighting
        return false;
    switch (event->kind) {
    case EVENT_FRAMEWORK:
        if (!watch->used_gpu)
            sight(&watch->framework, event);
        break;
    case EVENT_DRIVER:
        watch->used_gpu |= !contexts_are_visible(&(Source){watch->arena, .cwd = "/"});
        break;
    case EVENT_CONTEXT:
        watch->used_gpu = true;
        break;
    case EVENT_PROVIDER_DOUBT:
        sight(&watch->doubted, event);
        pids_remove(&watch->in_doubt, event->pid);
        PUSH(watch->arena, watch->in_doubt, event->pid);
        break;
    case EVENT_PROVIDER_WORKS:
        pids_remove(&watch->in_doubt, event->pid);
        break;
    case EVENT_FALLBACK:
        sight(&watch->doubted, event);
        report_fallback(watch, MSG_SESSION_ON_CPU);
        return true;
    default:
        break;
    }
    return false;
}

void watch_look_at(Watch *watch, Pids family) {
    Arena *scratch = arena_create();
    Source source = {scratch, .cwd = "/"};
    bool visible = contexts_are_visible(&source);
    EACH (pid, family) {
        const char *maps = process_maps(&source, *pid);
        watch->used_gpu |= visible ? maps_show_context(maps) : str_contains(maps, "/libcuda.so");
    }
    arena_destroy(scratch);
}

static void report_unused(Watch *watch) {
    Arena *arena = watch->arena;
    Strings names = {0};
    EACH (path, watch->framework.process.mapped)
        strings_add(arena, &names, framework_of_file(*path));
    Finding *finding = cause_observed(arena, CODE_GPU_UNUSED, NULL, text_of(MSG_GPU_UNUSED));
    finding->frameworks = names;
    finding_evidence(arena, finding,
                     names.count ? SAY(arena, MSG_LOADED_WITHOUT_CONTEXT, text_list(arena, names))
                                 : text_of(MSG_NO_FRAMEWORK_LOADED));
    Findings causes = {0};
    EACH (name, names) {
        Findings more = causes_in(arena, &watch->framework, *name);
        EACH (cause, more)
            PUSH(arena, causes, *cause);
    }
    if (names.count)
        cause_report(arena, &watch->findings, finding, causes);
    else
        PUSH(arena, watch->findings, finding);
}

void watch_conclude(Watch *watch, bool succeeded) {
    if (watch->fell_back)
        return;
    bool lost = pids_remove(&watch->in_doubt, watch->doubted.event.pid);
    if (!succeeded && lost)
        watch->findings = causes_in(watch->arena, &watch->doubted, ONNXRUNTIME.name);
    else if (succeeded && lost && !watch->doubted.event.sessions_watched)
        report_fallback(watch, MSG_PROVIDER_NEVER_WORKED);
    else if (succeeded && !watch->used_gpu)
        report_unused(watch);
}

void watch_release(Watch *watch) {
    forget(&watch->framework);
    forget(&watch->doubted);
}
