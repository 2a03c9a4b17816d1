#include "report/verify_report.h"

static json_t *to_json_tasks(Arena *arena, const Probe *probe) {
    json_t *array = json_array();
    EACH (result, probe->results) {
        json_t *object = json_pack("{sb so}", "passed", result->passed, "error",
                                   result->error < 0 ? json_null() : json_real(result->error));
        put_text(arena, object, "name", result->name);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *to_json_count(int number) {
    return number < 0 ? json_null() : json_integer(number);
}

static json_t *to_json_probe(Arena *arena, const Probe *probe) {
    static const char *const KINDS[] = {"layer", "framework", "program"};
    const TaskResult *read = probe_result(probe, "digit");
    bool ran = probe->ending.end != END_NOT_RUN;
    json_t *object = json_object();
    put_text(arena, object, "name", probe->name);
    put_text(arena, object, "kind", KINDS[probe->kind]);
    put_text(arena, object, "title", probe->title);
    put_text(arena, object, "provider", probe->provider);
    json_object_set_new(object, "gpu", to_json_count(probe->gpu));
    json_object_set_new(object, "frameworks", to_json_strings(arena, probe->frameworks));
    put_text(arena, object, "outcome", outcome_name(probe->outcome));
    put_text(arena, object, "predicted",
             probe->kind == KIND_FRAMEWORK ? verdict_name(probe->predicted) : NULL);
    put_text(arena, object, "detail", probe->detail);
    json_object_set_new(object, "milliseconds", to_json_count(ran ? probe->ending.took_ms : -1));
    json_object_set_new(object, "tasks", to_json_tasks(arena, probe));
    json_object_set_new(object, "digit", to_json_count(read ? network_choice(read->values) : -1));
    json_object_set_new(object, "mapped", to_json_strings(arena, probe->mapped));
    put_text(arena, object, "output", probe->ending.output);
    return object;
}

json_t *to_json_verify(Arena *arena, const VerifyResult *result) {
    json_t *document = document_create(arena, NULL), *gpus = json_array(), *probes = json_array();
    document_add_findings(arena, document, result->findings);
    put_text(arena, document, "target", result->target ? result->target->path : result->prefix);
    EACH (device, result->devices) {
        json_t *object = json_object();
        put_text(arena, object, "name", device->gpu.name);
        put_text(arena, object, "arch", str_format(arena, "sm_%d", device->gpu.sm));
        json_array_append_new(gpus, object);
    }
    EACH (probe, result->probes)
        json_array_append_new(probes, to_json_probe(arena, *probe));
    json_object_set_new(document, "gpus", gpus);
    json_object_set_new(document, "probes", probes);
    json_object_set_new(document, "gpu_worked", json_boolean(result->gpu_worked));
    json_object_set_new(document, "sample", to_json_count(result->written));
    json_object_set_new(document, "flags",
                        result->compiler ? to_json_strings(arena, result->flags) : json_null());
    return document;
}
