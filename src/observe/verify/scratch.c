#include "observe/verify/scratch.h"

#include "base/path.h"
#include "observe/verify/tasks.h"
#include "os/disk.h"
#include "os/output.h"

#define EMBEDDED(symbol, name)                                                                     \
    extern const unsigned char symbol[];                                                           \
    extern const size_t symbol##_SIZE;
#include "observe/verify/files.def"
#undef EMBEDDED

static const struct {
    const char *name;
    const unsigned char *bytes;
    const size_t *size;
} FILES[] = {
    {"digit.onnx", DIGIT_NETWORK, &DIGIT_NETWORK_SIZE},
#define EMBEDDED(symbol, name) {name, symbol, &symbol##_SIZE},
#include "observe/verify/files.def"
#undef EMBEDDED
};

const char *scratch_path(const Setting *setting, const char *name) {
    return path_join(setting->arena, setting->folder, name);
}

bool scratch_has(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        if (str_equal(FILES[i].name, name))
            return true;
    }
    return false;
}

static const char *put(const Setting *setting, const char *name, const void *bytes, size_t size) {
    Output output = {setting->arena, scratch_path(setting, name)};
    const char *error = output_create(&output, output.title, false);
    if (error)
        return error;
    error = output_write(&output, bytes, size);
    const char *closing = output_close(&output);
    return error ? error : closing;
}

const char *scratch_create(Setting *setting) {
    Arena *arena = setting->arena;
    const char *error;
    setting->folder = disk_make_scratch(arena, &error);
    if (error)
        return SAY(arena, MSG_VERIFY_NO_SCRATCH, error);
    for (size_t i = 0; !error && i < COUNT_OF(FILES); i++)
        error = put(setting, FILES[i].name, FILES[i].bytes, *FILES[i].size);
    const char *tasks = tasks_as_json(arena, setting->digit);
    error = error ? error : put(setting, "tasks.json", tasks, strlen(tasks));
    return error ? error
                 : put(setting, SCRATCH_DIGIT, setting->digit.values,
                       tensor_count(setting->digit) * sizeof(float));
}
