#include "repair/journal/packages.h"

#include "base/path.h"
#include "packages/packages.h"

static const char CONDA_RECORDS[] = "conda-meta";

// The folder whose packages `path` is a record of, or NULL for any other file.
static const char *records_folder(Arena *arena, const char *path) {
    if (str_ends(path, ".dist-info/RECORD"))
        return path_parent(arena, path_parent(arena, path));
    return path_within(path, CONDA_RECORDS) && str_ends(path, ".json") ? CONDA_RECORDS : NULL;
}

static Packages installed_in(const Source *source, const Journal *journal, const char *folder) {
    if (str_equal(folder, CONDA_RECORDS))
        return packages_of_conda(source, journal->top);
    Packages packages = {0};
    packages_add_pip(source, path_join(source->arena, journal->top, folder), &packages);
    return packages;
}

static const char *record_of(Arena *arena, const Package *package) {
    return package->manager == MANAGER_PIP ? path_join(arena, package->metadata, "RECORD")
                                           : package->metadata;
}

static JournalEntry *entry_of(const Journal *journal, Arena *arena, const char *absolute) {
    const char *path = path_normalize(arena, absolute);
    if (!path_within(path, journal->top))
        return NULL;
    path += strlen(journal->top);
    return journal_find(journal, path + (*path == '/'));
}

static JournalEntries entries_of(const Journal *journal, Arena *result, const Package *package) {
    Source source = {arena_create(), .cwd = "/"};
    // Each line of pip's record has a comma.
    PackageFiles files =
        package_files(&source, package, package->manager == MANAGER_PIP ? "," : "");
    PUSH(source.arena, files, (PackageFile){record_of(source.arena, package)});
    Strings names = source_list(&source, package->metadata);
    EACH (name, names)
        PUSH(source.arena, files, (PackageFile){path_join(source.arena, package->metadata, *name)});
    JournalEntries entries = {0};
    EACH (file, files) {
        JournalEntry *entry = entry_of(journal, source.arena, file->path);
        if (entry && entry->before.kind != NODE_FOLDER && entry->after.kind != NODE_FOLDER)
            PUSH(result, entries, entry);
    }
    arena_destroy(source.arena);
    return entries;
}

static JournalPackage *package_in(const Journal *journal, const char *folder, const char *name) {
    EACH (package, journal->packages) {
        if (str_equal((*package)->name, name) && str_equal((*package)->folder, folder))
            return *package;
    }
    return NULL;
}

static void note_package(Journal *journal, const char *folder, const Package *installed) {
    Arena *arena = journal->arena, *passing = arena_create();
    JournalPackage *package = package_in(journal, folder, installed->name);
    if (!package) {
        package = arena_copy(arena, &(JournalPackage){installed->name, folder}, sizeof *package);
        PUSH(arena, journal->packages, package);
    }
    Map known = {0};
    EACH (entry, package->entries)
        map_add(passing, &known, (*entry)->path);
    JournalEntries entries = entries_of(journal, passing, installed);
    EACH (entry, entries) {
        if (map_add(passing, &known, (*entry)->path))
            PUSH(arena, package->entries, *entry);
    }
    arena_destroy(passing);
}

void journal_note_packages(Journal *journal) {
    Arena *arena = journal->arena;
    Strings folders = {0};
    EACH (entry, journal->entries)
        strings_add(arena, &folders, records_folder(arena, (*entry)->path));
    EACH (folder, folders) {
        Packages installed = installed_in(&(Source){arena, .cwd = "/"}, journal, *folder);
        EACH (package, installed) {
            if (entry_of(journal, arena, record_of(arena, *package)))
                note_package(journal, *folder, *package);
        }
    }
}

// `claimed` has a flag for each entry that belongs to a package which stays.
static void claim_for_newcomers(const Journal *journal, const char *folder, bool *claimed) {
    Arena *arena = journal->arena;
    Packages installed = installed_in(&(Source){arena, .cwd = "/"}, journal, folder);
    EACH (package, installed) {
        const char *record = record_of(arena, *package);
        DiskNode node;
        disk_inspect(arena, disk_kind(record) ? record : (*package)->metadata, &node);
        if (node.modified < journal->time || entry_of(journal, arena, record))
            continue;
        JournalPackage *ours = package_in(journal, folder, (*package)->name);
        if (ours)
            ours->held = true;
        JournalEntries entries = entries_of(journal, arena, *package);
        EACH (entry, entries)
            claimed[(*entry)->index] = true;
    }
}

static bool must_stay(Arena *arena, const JournalPackage *package, const bool *claimed) {
    EACH (member, package->entries) {
        const JournalEntry *entry = *member;
        // Wheels share empty __init__.py files without depending on each other.
        if (claimed[entry->index] && (entry->before.size || entry->after.size) &&
            !str_ends(entry->path, ".pyc"))
            return true;
        if (entry->fate != FATE_REVERT && !snapshot_identical(&entry->before, &entry->after) &&
            records_folder(arena, entry->path))
            return true;
    }
    return false;
}

void journal_hold_packages(Journal *journal) {
    Arena *arena = journal->arena;
    bool *claimed = arena_alloc(arena, journal->entries.count, sizeof(bool));
    Map folders = {0};
    EACH (package, journal->packages) {
        if (map_add(arena, &folders, (*package)->folder))
            claim_for_newcomers(journal, (*package)->folder, claimed);
    }
    // Packages that share files, as onnxruntime and onnxruntime-gpu do, stay together.
    for (bool grew = true; grew;) {
        grew = false;
        EACH (member, journal->packages) {
            JournalPackage *package = *member;
            package->held = package->held || must_stay(arena, package, claimed);
            EACH (entry, package->entries) {
                grew |= package->held && !claimed[(*entry)->index];
                claimed[(*entry)->index] |= package->held;
            }
        }
    }
    EACH (entry, journal->entries) {
        if (claimed[(*entry)->index] && (*entry)->fate)
            (*entry)->fate = FATE_HELD;
    }
}
