#include "ortbuild/supply.h"

#include "base/path.h"
#include "os/disk.h"
#include "os/output.h"
#include "repair/journal/workspace.h"

#include <string.h>

static const char LIST_NAME[] = "cmake/deps.txt";

static const char *cache_folder(const Trials *trials) {
    Arena *arena = trials->arena;
    const char *own = trial_variable(trials, "ONGPU_CACHE"), *home = trial_variable(trials, "HOME");
    const char *shared = trial_variable(trials, "XDG_CACHE_HOME");
    if (trials->request->cache)
        return trials->request->cache;
    shared = shared ? shared : home ? path_join(arena, home, ".cache") : NULL;
    own = own ? own : shared ? path_join(arena, shared, "ongpu") : NULL;
    return own ? path_join(arena, own, "onnxruntime-deps") : NULL;
}

// CMake reads deps.txt as lists of ASCII, and pastes a path into scripts.
static bool fits_the_list(const char *path) {
    for (; *path; path++) {
        if (*path < ' ' || *path > '~' || strchr(";\"\\$[]", *path))
            return false;
    }
    return true;
}

static void check_local(const Trials *trials, const Dependency *dependency, Findings *findings) {
    Arena *arena = trials->arena;
    const char *path =
        dependency->url + (str_starts(dependency->url, "file://") ? strlen("file://") : 0);
    if (!path_is_absolute(path) || source_is_folder(trials->source, path))
        return;
    const char *sha1 = sha1_of_file(trials->source, path);
    if (!str_equal(sha1, dependency->sha1))
        (dependency_is_for_cuda(dependency) ? build_error : build_warning)(
            arena, findings, CODE_BUILD_DEPENDENCY_FETCH, dependency->name,
            sha1 ? SAY(arena, MSG_BUILD_WRONG_HASH, path, sha1, dependency->sha1)
                 : SAY(arena, MSG_BUILD_LOCAL_ABSENT, dependency->name, path));
}

Supply supply_survey(const Trials *trials, const Checkout *checkout, const char *build_folder,
                     Findings *findings) {
    Arena *arena = trials->arena;
    const char *folder = cache_folder(trials), *home = trial_variable(trials, "HOME");
    folder = source_tidy_path(trials->source,
                              folder ? folder : path_join(arena, build_folder, "ongpu-cache"));
    Supply supply = {{trials->source, folder, strings_of(arena, folder),
                      home ? path_join(arena, home, "Downloads") : NULL,
                      path_join(arena, checkout->top, "mirror")},
                     .list = path_join(arena, checkout->top, LIST_NAME)};
    EACH (loose, trials->request->download_folders)
        PUSH(arena, supply.cache.loose_folders, *loose);
    if (checkout_takes(checkout, "--cmake_deps_mirror_dir"))
        supply.mirror = path_join(arena, build_folder, "ongpu-mirror");
    const char *text = source_read_text(trials->source, supply.list);
    Strings malformed = {0};
    supply.dependencies = deps_parse(arena, text ? text : "", &malformed);
    if (!text || malformed.count)
        build_error(arena, findings, CODE_BUILD_SOURCE_INCOMPLETE, supply.list,
                    text ? SAY(arena, MSG_BUILD_BAD_DEPS, supply.list)
                         : SAY(arena, MSG_BUILD_NOT_A_CHECKOUT, checkout->top, LIST_NAME))
            ->evidence = malformed;
    if (!supply.mirror && !trials->request->fetch_only && !fits_the_list(folder))
        build_error(arena, findings, CODE_BUILD_FOLDER_UNFIT, folder,
                    SAY(arena, MSG_BUILD_ODD_CACHE, folder));
    EACH (dependency, supply.dependencies) {
        if (dependency->state == DEPENDENCY_LOCAL)
            check_local(trials, dependency, findings);
        else
            cache_locate(&supply.cache, dependency);
    }
    return supply;
}

static void report_missing(const Trials *trials, const Supply *supply, bool needed,
                           Findings *findings) {
    Arena *arena = trials->arena;
    Strings names = {0}, evidence = {0};
    EACH (dependency, supply->dependencies) {
        if (dependency->state != DEPENDENCY_MISSING || dependency_is_for_cuda(dependency) != needed)
            continue;
        PUSH(arena, names, dependency->name);
        if (!dependency->problems.count)
            PUSH(arena, evidence, cache_editions(&supply->cache, dependency).items[0].url);
        EACH (problem, dependency->problems)
            PUSH(arena, evidence, *problem);
    }
    if (!names.count)
        return;
    Message message = !needed                    ? MSG_BUILD_UNUSED_MISSING
                      : trials->request->offline ? MSG_BUILD_NOT_CACHED
                                                 : MSG_BUILD_NOT_FETCHED;
    Finding *finding = (needed ? build_error : build_warning)(
        arena, findings, CODE_BUILD_DEPENDENCY_FETCH, names.items[0],
        SAY(arena, message, text_short_list(arena, names)));
    finding->subjects = names;
    finding->evidence = evidence;
    if (needed)
        finding_fix(arena, finding, SAY(arena, MSG_BUILD_FETCH_BY_HAND, supply->cache.folder),
                    NULL);
}

void supply_report(const Trials *trials, const Supply *supply, bool fetched, Findings *findings) {
    Arena *arena = trials->arena;
    if (fetched || trials->request->offline) {
        report_missing(trials, supply, true, findings);
        report_missing(trials, supply, false, findings);
    }
    EACH (dependency, supply->dependencies) {
        if (dependency->state == DEPENDENCY_LOCAL)
            continue;
        const char *sha1 = dependency->path ? dependency->actual_sha1
                           : fetched        ? dependency->sha1
                                     : cache_editions(&supply->cache, dependency).items[0].sha1;
        if (!str_equal(sha1, dependency->sha1))
            finding_subject(arena,
                            finding_note(arena, findings, CODE_BUILD_DEPENDENCY_REPLACED,
                                         SAY(arena, MSG_BUILD_SUBSTITUTE, dependency->name,
                                             dependency->sha1, sha1)),
                            dependency->name);
    }
}

// The script looks for https://HOST/PATH at MIRROR/HOST/PATH, and checks the pinned hash itself.
static const char *place_in_mirror(Arena *arena, const Supply *supply,
                                   const Dependency *dependency) {
    if (!supply->mirror || !str_starts(dependency->url, "https://") ||
        str_contains(dependency->url, "/..") ||
        !str_equal(dependency->actual_sha1, dependency->sha1))
        return NULL;
    return str_format(arena, "%s/%s", supply->mirror, str_after(dependency->url, "://"));
}

static const char *replace_list(const Trials *trials, const Checkout *checkout, const char *text) {
    Arena *arena = trials->arena;
    Workspace *workspace;
    const char *error = workspace_open(arena, checkout->top, trials->request->dialogue, &workspace);
    if (error)
        return error;
    error = disk_write_new(arena, path_join(arena, workspace_stage(workspace), LIST_NAME), text);
    if (!error)
        error = workspace_apply(
            workspace, (Change){text_of(MSG_BUILD_CHANGE_TITLE),
                                strings_of(arena, path_join(arena, checkout->top, LIST_NAME))});
    workspace_close(workspace);
    return error;
}

const char *supply_connect(const Trials *trials, Supply *supply, const Checkout *checkout) {
    Arena *arena = trials->arena;
    const char *error = NULL;
    EACH (dependency, supply->dependencies) {
        if (error || !dependency->path)
            continue;
        const char *link = place_in_mirror(arena, supply, dependency);
        dependency->redirected = !link;
        if (!link && !fits_the_list(dependency->path))
            return SAY(arena, MSG_BUILD_ODD_CACHE, supply->cache.folder);
        if (link && !str_equal(source_link_text(trials->source, link), dependency->path)) {
            error = disk_remove(arena, link);
            error = error ? error : output_link(arena, dependency->path, link);
        }
    }
    size_t size;
    const char *before = error ? NULL : source_read(trials->source, supply->list, &size);
    const char *after = before ? deps_redirect(arena, before, supply->dependencies) : NULL;
    if (!before || str_equal(before, after))
        return error;
    error = replace_list(trials, checkout, after);
    supply->changed_checkout = !error;
    return error;
}
