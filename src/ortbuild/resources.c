#include "ortbuild/resources.h"

#include "base/path.h"
#include "os/disk.h"
#include "source/settings.h"

#include <stdlib.h>

#define GIGABYTE UINT64_C(1000000000)
// What ONNX Runtime's own script reckons for one nvcc thread.
static const uint64_t MEMORY_PER_THREAD = 4 * GIGABYTE;
static const uint64_t LEAST_DISK = GIGABYTE, ENOUGH_DISK = 10 * GIGABYTE;

// 0 for NULL and for "max".
static uint64_t number_in(const char *text) {
    return text && *text != '-' ? strtoull(text, NULL, 10) : 0;
}

// 0 stands for no limit.
static uint64_t tighter(uint64_t a, uint64_t b) {
    return !a || (b && b < a) ? b : a;
}

static uint64_t group_number(const Source *source, const char *folder, const char *name) {
    return number_in(first_line_of(source, path_join(source->arena, folder, name)));
}

static uint64_t share(uint64_t quota, uint64_t period) {
    return period ? (quota + period - 1) / period : 0;
}

// A limit may sit on any group above ours. A container sees its own group as the top.
static void apply_group_limits(const Source *source, uint64_t *memory, uint64_t *processors) {
    static const char TOP[] = "/sys/fs/cgroup";
    Arena *arena = source->arena;
    const char *own = str_after(source_read_text(source, "/proc/self/cgroup"), "0::");
    const char *folder = path_normalize(
        arena, str_format(arena, "%s/%s", TOP, own ? str_until(arena, own, "\n") : ""));
    for (folder = path_within(folder, TOP) ? folder : TOP; path_within(folder, TOP);
         folder = path_parent(arena, folder)) {
        const char *time = first_line_of(source, path_join(arena, folder, "cpu.max"));
        *memory = tighter(*memory, group_number(source, folder, "memory.max"));
        *processors = tighter(*processors, share(number_in(time), number_in(str_after(time, " "))));
    }
    *memory = tighter(*memory, group_number(source, TOP, "memory/memory.limit_in_bytes"));
    *processors = tighter(*processors, share(group_number(source, TOP, "cpu/cpu.cfs_quota_us"),
                                             group_number(source, TOP, "cpu/cpu.cfs_period_us")));
}

// Of a list such as "0-3,8".
static uint64_t count_processors(Arena *arena, const char *list) {
    Strings ranges = str_words(arena, list, ",");
    uint64_t count = 0;
    EACH (range, ranges) {
        const char *last = str_after(*range, "-");
        count += last ? number_in(last) - number_in(*range) + 1 : 1;
    }
    return count;
}

static int between(uint64_t value, int most) {
    return value < 1 || most < 1 ? 1 : value > (uint64_t)most ? most : (int)value;
}

Resources resources_plan(const Trials *trials, int earlier_threads, Findings *findings) {
    Arena *arena = trials->arena;
    const BuildRequest *request = trials->request;
    const char *status = source_read_text(trials->source, "/proc/self/status");
    uint64_t memory =
        1024 * number_in(setting_in(arena, source_read_text(trials->source, "/proc/meminfo"),
                                    "MemAvailable", ':'));
    uint64_t processors =
        count_processors(arena, setting_in(arena, status, "Cpus_allowed_list", ':'));
    processors = tighter(
        processors,
        count_processors(arena, first_line_of(trials->source, "/sys/devices/system/cpu/online")));
    apply_group_limits(trials->source, &memory, &processors);
    Strings users = str_words(arena, setting_in(arena, status, "Uid", ':'), " \t");
    Resources plan = {request->memory_gb ? (uint64_t)request->memory_gb * GIGABYTE : memory,
                      processors ? (int)processors : 1,
                      .root = users.count > 1 && str_equal(users.items[1], "0")};
    uint64_t slots = plan.memory / MEMORY_PER_THREAD;
    // The number is on nvcc's command line, so another one compiles every kernel again.
    bool keeps = (uint64_t)earlier_threads * (uint64_t)(request->jobs ? request->jobs : 1) <= slots;
    int threads = request->nvcc_threads ? request->nvcc_threads : keeps ? earlier_threads : 0;
    // A thread helps only with a further architecture, so jobs come first.
    plan.nvcc_threads = threads ? threads : 1;
    plan.jobs = request->jobs ? request->jobs
                              : between(slots / (uint64_t)plan.nvcc_threads, plan.processors);
    if (!threads)
        plan.nvcc_threads = between(slots / (uint64_t)plan.jobs, (int)trials->architectures.count);
    uint64_t needed = (uint64_t)plan.jobs * (uint64_t)plan.nvcc_threads * MEMORY_PER_THREAD;
    if (plan.memory && needed > plan.memory)
        finding_fix(arena,
                    build_warning(arena, findings, CODE_BUILD_OUT_OF_MEMORY, "memory",
                                  SAY(arena, MSG_BUILD_LITTLE_MEMORY, text_size(arena, needed),
                                      text_size(arena, plan.memory))),
                    text_of(slots ? MSG_BUILD_FEWER_JOBS : MSG_BUILD_ADD_SWAP), NULL);
    return plan;
}

void resources_check_disk(const Trials *trials, const char *folder, bool under_way,
                          Findings *findings) {
    Arena *arena = trials->arena;
    const char *existing = folder;
    while (!source_exists(trials->source, existing) && !path_is_root(existing))
        existing = path_parent(arena, existing);
    uint64_t room = disk_free_space(existing);
    const char *message = SAY(arena, MSG_BUILD_LITTLE_DISK, folder, text_size(arena, room),
                              text_size(arena, ENOUGH_DISK));
    Finding *finding = NULL;
    if (!source_is_folder(trials->source, existing) || !disk_is_writable(existing))
        finding = build_error(arena, findings, CODE_BUILD_FOLDER_UNFIT, folder,
                              SAY(arena, MSG_BUILD_CANNOT_WRITE, existing));
    else if (room < LEAST_DISK)
        finding = build_error(arena, findings, CODE_BUILD_FOLDER_UNFIT, folder, message);
    else if (room < ENOUGH_DISK && !under_way)
        finding = build_warning(arena, findings, CODE_BUILD_FOLDER_UNFIT, folder, message);
    if (finding)
        finding_fix(arena, finding, text_of(MSG_BUILD_OTHER_FOLDER), NULL);
}
