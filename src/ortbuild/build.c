#include "ortbuild/build.h"

#include "base/path.h"
#include "base/quote.h"
#include "ortbuild/fetch.h"
#include "ortbuild/script.h"
#include "os/disk.h"

static const char REPOSITORY[] = "https://github.com/microsoft/onnxruntime.git";

static void add_architecture(Trials *trials, int sm) {
    EACH (known, trials->architectures)
        sm = *known == sm ? 0 : sm;
    if (!sm)
        return;
    PUSH(trials->arena, trials->architectures, sm);
    int *items = trials->architectures.items;
    for (size_t at = trials->architectures.count - 1; at && items[at - 1] > sm; at--) {
        items[at] = items[at - 1];
        items[at - 1] = sm;
    }
}

// The script's own default for aarch64 is the Jetson family, and elsewhere hours of other GPUs.
static void find_architectures(Trials *trials, Findings *findings) {
    Arena *arena = trials->arena;
    const char *given = request_define(arena, trials->request, "CMAKE_CUDA_ARCHITECTURES");
    Strings words = str_words(arena, given, ";");
    EACH (word, words)
        add_architecture(trials, version_parse(*word).part[0]);
    EACH (gpu, trials->host->gpus)
        add_architecture(trials, given && !str_equal(given, "native") ? 0 : gpu->sm);
    if (!given && !trials->architectures.count)
        finding_fix(
            arena,
            build_error(arena, findings, CODE_BUILD_CUDA_ARCH, "gpu", text_of(MSG_BUILD_NO_GPU)),
            text_of(MSG_BUILD_NAME_GPU), NULL);
}

static Strings clone_command(Arena *arena, const char *version) {
    return WORDS(arena, "git", "clone", "--depth", "1", "--branch",
                 str_format(arena, "v%s", version), REPOSITORY,
                 str_format(arena, "onnxruntime-%s", version));
}

static Installed find_installed(Trials *trials, BuildResult *result) {
    result->host = trials->host =
        host_survey(trials->survey->store, trials->survey->variables, trials->request->assumption);
    find_architectures(trials, &result->findings);
    result->plan.python = tools_find_python(trials, &result->findings);
    Installed installed = {compilers_find(trials, &result->findings)};
    installed.toolkits = toolkits_find(trials, &result->findings);
    if (result->plan.python.path && result->plan.checkout.finds_cudnn_by_soname)
        installed.wheel_cudnn = path_join(trials->arena, result->plan.python.site, "nvidia/cudnn");
    return installed;
}

static void check_machine(Trials *trials, const Installed *installed, const BuildNeeds *needs,
                          BuildResult *result) {
    BuildPlan *plan = &result->plan;
    plan->toolchain = toolchain_choose(trials, installed, needs);
    findings_append(trials->arena, &result->findings, plan->toolchain.faults);
    tools_check_python(trials, &plan->python, needs, &result->findings);
    plan->cmake = tools_choose_cmake(trials, &plan->python, needs, &result->findings);
    tools_check_programs(trials, &result->findings);
    const char *threads =
        cmake_cached_value(trials->arena, plan->previous, "onnxruntime_NVCC_THREADS");
    plan->resources = resources_plan(trials, request_count(threads), &result->findings);
}

// Where no release suits, the newest one's faults say what to install.
static void offer_source(Trials *trials, BuildResult *result) {
    Installed installed = find_installed(trials, result);
    const BuildNeeds *release =
        toolchain_newest_release(trials, &installed, result->plan.python.version);
    release = release ? release : release_at(0);
    check_machine(trials, &installed, release, result);
    result->outcome = BUILD_NEEDS_SOURCE;
    result->version = release->version;
    result->command = clone_command(trials->arena, release->version);
}

static void offer_other_version(Trials *trials, const Installed *installed, BuildResult *result) {
    Arena *arena = trials->arena;
    const BuildPlan *plan = &result->plan;
    const char *oldest_python = plan->checkout.needs.python;
    if (!toolchain_blames_version(&plan->toolchain) &&
        !(oldest_python && version_below(plan->python.version, oldest_python)))
        return;
    const BuildNeeds *release = toolchain_newest_release(trials, installed, plan->python.version);
    if (!release || release == release_near(version_parse(result->version)))
        return;
    Finding *note = finding_note(arena, &result->findings, CODE_BUILD_OTHER_VERSION,
                                 SAY(arena, MSG_BUILD_OTHER_VERSION, release->version));
    finding_subject(arena, note, release->version);
    finding_fix(arena, note, NULL, quote_command(arena, clone_command(arena, release->version)));
}

static void preflight(Trials *trials, BuildResult *result) {
    BuildPlan *plan = &result->plan;
    Installed installed = find_installed(trials, result);
    check_machine(trials, &installed, &plan->checkout.needs, result);
    build_script_check(trials, &plan->checkout, &plan->python, &result->findings);
    resources_check_disk(trials, plan->folder, plan->previous != NULL, &result->findings);
    plan_check_previous(trials, plan, &result->findings);
    result->choices = plan_choices(trials, plan, &result->findings);
    result->command = choices_command(trials->arena, result->choices);
    offer_other_version(trials, &installed, result);
}

static const char *read_source(Trials *trials, BuildResult *result) {
    Arena *arena = trials->arena;
    const BuildRequest *request = trials->request;
    BuildPlan *plan = &result->plan;
    const char *error = checkout_read(trials->source, request->source, &plan->checkout);
    if (error)
        return error;
    EACH (folder, request->download_folders) {
        if (!source_is_folder(trials->source, *folder))
            return SAY(arena, MSG_BUILD_FROM_NO_FOLDER, *folder);
    }
    result->version = plan->checkout.needs.version;
    plan->folder = request->folder ? source_tidy_path(trials->source, request->folder)
                                   : path_join(arena, plan->checkout.top, "build/ongpu");
    plan->config = request->config ? request->config : "Release";
    plan->output = path_join(arena, plan->folder, plan->config);
    plan->previous =
        source_read_text(trials->source, path_join(arena, plan->output, "CMakeCache.txt"));
    plan->supply = supply_survey(trials, &plan->checkout, plan->folder, &result->findings);
    return NULL;
}

// The compilers inherit the lock, so a second build cannot start beside what is left of the first.
static const char *compile(Trials *trials, BuildResult *result) {
    Arena *arena = trials->arena;
    BuildPlan *plan = &result->plan;
    int lock = -1;
    const char *error = disk_make_folders(arena, plan->folder);
    error =
        error ? error : disk_lock(arena, path_join(arena, plan->folder, "ongpu-build.lock"), &lock);
    if (error || lock < 0)
        return error ? error : SAY(arena, MSG_BUILD_RUNS_ALREADY, plan->folder);
    error = supply_connect(trials, &plan->supply, &plan->checkout);
    if (!error) {
        result->execution = execute_build(trials, plan, result->command, &result->findings);
        result->outcome = result->execution.built ? BUILD_BUILT : BUILD_FAILED;
    }
    disk_unlock(lock);
    return error ? error : result->execution.error;
}

static const char *carry_out(Trials *trials, BuildResult *result, BuildListener listener) {
    const BuildRequest *request = trials->request;
    Supply *supply = &result->plan.supply;
    Findings ahead = {0};
    supply_report(trials, supply, false, &ahead);
    bool blocked = findings_have_error(result->findings) ||
                   (findings_have_error(ahead) && !request->fetch_only);
    result->outcome = BUILD_BLOCKED;
    if (blocked || request->dry_run) {
        findings_append(trials->arena, &result->findings, ahead);
        result->outcome = findings_have_error(result->findings) ? BUILD_BLOCKED : BUILD_PLANNED;
        return NULL;
    }
    if (listener.announce)
        listener.announce(listener.context, result);
    const char *error = fetch_dependencies(&supply->cache, request, supply->dependencies);
    if (error)
        return error;
    supply_report(trials, supply, true, &result->findings);
    if (findings_have_error(result->findings))
        return NULL;
    result->outcome = BUILD_FETCHED;
    return request->fetch_only ? NULL : compile(trials, result);
}

// The scratch folder goes before the long part starts, which Ctrl-C may end at any time.
static const char *try_machine(Trials *trials, BuildResult *result) {
    const char *problem = NULL;
    if (ON_WINDOWS)
        return text_of(MSG_BUILD_LINUX_ONLY);
    trials->scratch = disk_make_scratch(trials->arena, &problem);
    if (!trials->scratch)
        return SAY(trials->arena, MSG_BUILD_NO_SCRATCH, problem);
    (trials->request->source ? preflight : offer_source)(trials, result);
    return disk_remove_tree(trials->arena, trials->scratch);
}

BuildResult build_onnxruntime(Arena *arena, const BuildRequest *request, BuildListener listener) {
    Session *session = session_open(arena, (SessionOptions){0});
    Trials trials = {arena, &session->source, session_survey(session, NULL, NULL), request};
    BuildResult result = {session->error};
    if (!result.error && request->source)
        result.error = read_source(&trials, &result);
    if (!result.error && !request->fetch_only)
        result.error = try_machine(&trials, &result);
    if (!result.error && request->source)
        result.error = carry_out(&trials, &result, listener);
    return result;
}

bool build_found_error(const BuildResult *result) {
    const CheckResult *check = result->execution.check;
    return findings_have_error(result->findings) ||
           (check && (check_error(check) || check_found_error(check)));
}

const char *build_outcome_name(BuildOutcome outcome) {
    static const char *const NAMES[] = {"needs-source", "blocked", "planned",
                                        "fetched",      "failed",  "built"};
    return NAMES[outcome];
}
