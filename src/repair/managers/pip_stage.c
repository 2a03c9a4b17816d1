// pip and uv install into a scratch prefix. The environment itself changes only by the journal.
#include "base/path.h"
#include "os/disk.h"
#include "repair/managers/pip.h"

// Distributions put site-packages in one of these below a prefix.
static const char *const SITE_PATTERNS =
    ON_WINDOWS ? "Lib/site-packages" : "lib*/python*/site-packages local/lib*/python*/*-packages";

typedef struct {
    const char *from, *to;
} Move;

// Folders that both sides have are merged, as nvidia/ is by every one of NVIDIA's wheels.
static const char *merge(const Draft *draft, const char *from, const char *to) {
    Arena *arena = draft->arena;
    LIST(Move) moves = {0};
    PUSH(arena, moves, (Move){from, to});
    const char *error = disk_make_folders(arena, path_parent(arena, to));
    while (moves.count && !error) {
        Move move = moves.items[--moves.count];
        if (!source_is_folder(&draft->disk, move.from) ||
            !source_is_folder(&draft->disk, move.to)) {
            error = disk_rename(arena, move.from, move.to);
            continue;
        }
        Strings names = source_list(&draft->disk, move.from);
        EACH (name, names)
            PUSH(arena, moves,
                 (Move){path_join(arena, move.from, *name), path_join(arena, move.to, *name)});
    }
    return error;
}

static const char *stage_folder(const Draft *draft, const char *from, const char *meant_for) {
    // The name after the folder makes a link in its place resolve, as lib64 does.
    const char *inside = draft_staged_path(draft, path_join(draft->arena, meant_for, "file"));
    if (!inside)
        return SAY(draft->arena, MSG_OUTSIDE_TARGET, meant_for, draft->top);
    return merge(draft, from, path_parent(draft->arena, inside));
}

static const char *stage_prefix(const Draft *draft, const char *prefix, const char *side_folder) {
    Arena *arena = draft->arena;
    const char *error = NULL, *top = prefix;
    Strings patterns = str_words(arena, SITE_PATTERNS, " ");
    EACH (pattern, patterns) {
        Strings sites = source_glob(&draft->disk, prefix, *pattern);
        EACH (site, sites) {
            if (error || !source_is_folder(&draft->disk, *site))
                continue;
            top = ON_WINDOWS ? prefix
                             : path_parent(arena, path_parent(arena, path_parent(arena, *site)));
            error = disk_remove_tree(arena, path_join(arena, *site, ".lock"));
            error = error ? error
                          : stage_folder(draft, *site,
                                         side_folder ? side_folder : draft->python->install_folder);
            error = error ? error : disk_remove_tree(arena, *site);
            disk_remove(arena, path_parent(arena, *site)); // only if it is empty
        }
    }
    // Scripts, headers and data, which a wheel may put anywhere below the prefix.
    Strings others = side_folder ? (Strings){0} : source_list(&draft->disk, top);
    EACH (name, others) {
        const char *path = path_join(arena, top, *name);
        bool empty = source_is_folder(&draft->disk, path) && !source_list(&draft->disk, path).count;
        if (!error && !empty && !str_equal(*name, ".lock") && !source_link_text(&draft->disk, path))
            error = stage_folder(draft, path, path_join(arena, draft->top, *name));
    }
    return error;
}

// Wheels share some files, such as nvidia/__init__.py, which stay for the others.
static bool is_shared(const char *path) {
    return str_ends(path, "/nvidia/__init__.py");
}

static const char *drop_package(Draft *draft, const Package *package) {
    Arena *arena = draft->arena;
    Source source = draft_source(draft);
    PackageFiles files = package_files(&source, package, ",");
    if (!files.count)
        return SAY(arena, MSG_NO_RECORD, package_title(arena, package));
    Strings metadata = source_glob(&source, package->metadata, "*");
    EACH (path, metadata)
        PUSH(arena, files, (PackageFile){*path});
    PUSH(arena, files, (PackageFile){package->metadata});
    EACH (file, files) {
        const char *path = path_normalize(arena, file->path);
        const char *staged = draft_staged_path(draft, path);
        if (!staged)
            return SAY(arena, MSG_OUTSIDE_TARGET, path, draft->top);
        if (is_shared(path) || (source_is_folder(&source, path) && file->path != package->metadata))
            continue;
        draft_remove(draft, path);
        const char *error = disk_remove_tree(arena, staged);
        if (error)
            return error;
    }
    return NULL;
}

const char *pip_stage(Draft *draft, const Python *python, const Resolution *resolution) {
    Arena *arena = draft->arena;
    const char *prefix = draft_scratch_path(draft);
    PipCommand pip = pip_command(draft, "install");
    // Without --ignore-installed, pip would uninstall the environment's own copy.
    words_add(arena, &pip.process.words,
              pip.uv
                  ? "--no-deps --prefix"
                  : "--no-deps --ignore-installed --no-compile --no-warn-script-location --prefix");
    PUSH(arena, pip.process.words, prefix);
    EACH (package, resolution->added)
        PUSH(arena, pip.process.words, package->spec);
    pip.process.show_progress = draft->request->dialogue->interactive;
    SubprocessResult result =
        resolution->added.count ? subprocess_run(arena, pip.process) : (SubprocessResult){0};
    if (result.status)
        return manager_failure(arena, pip.name, result);
    EACH (package, python->packages) {
        // A copy further along the search path is only shadowed, as pip leaves it.
        bool ours = path_within(draft_real_path(draft, (*package)->metadata), draft->top);
        bool asked = strings_contain(resolution->change.remove, (*package)->name);
        const char *error =
            strings_contain(resolution->dropped, (*package)->name) && (ours || asked)
                ? drop_package(draft, *package)
                : NULL;
        if (error)
            return error;
    }
    return stage_prefix(draft, prefix, resolution->change.folder);
}
