#include "repair/journal/later.h"

#include "base/path.h"

// conda adds to its history a block for each run: "==> TIME <==", "# cmd: WORDS", and a line
// "+CHANNEL::NAME-VERSION-BUILD" for each package that is new.
static Strings later_conda_runs(const Journal *journal, const JournalEntry *history) {
    Arena *arena = journal->arena;
    size_t size = 0;
    const char *text = source_read(&(Source){arena, .cwd = "/"},
                                   path_join(arena, journal->top, history->path), &size);
    if (!text || size <= history->before.size)
        return (Strings){0};
    const char *run = str_after(text + history->before.size, "==> ");
    const char *command = str_until(arena, str_after(run, "# cmd: "), "\n");
    bool ours = str_contains(command, " install --yes ") && str_contains(command, " --offline ") &&
                str_contains(command, " --prefix ");
    return str_words(arena, ours ? str_after(run, "\n==> ") : run, "\r\n");
}

static bool is_linked_in(Arena *arena, Strings lines, const Package *package) {
    const char *record = path_name(package->metadata);
    EACH (line, lines) {
        if (**line == '+' &&
            str_ends(str_format(arena, "%s.json", *line), str_format(arena, ":%s", record)))
            return true;
    }
    return false;
}

bool later_is_new(const Journal *journal, const Package *package) {
    return !strings_contain(journal->present, path_name(package->metadata));
}

static bool is_later(const Journal *journal, const Package *package, Start start, Strings runs) {
    Arena *arena = journal->arena;
    const char *record = installed_record(arena, package);
    const JournalEntry *entry = journal_entry_at(journal, arena, record);
    bool has_record = disk_kind(record);
    // Many of conda's packages leave pip's metadata without that list.
    if (!has_record && (entry || journal_entry_at(journal, arena, package->metadata)))
        return false;
    DiskNode node;
    disk_inspect(arena, has_record ? record : package->metadata, &node);
    bool recent = node.modified >= journal->time;
    if (!entry)
        return recent || (journal->present.count && later_is_new(journal, package));
    if (entry->touched && start == FROM_HALF_APPLIED)
        return package->manager == MANAGER_CONDA && is_linked_in(arena, runs, package);
    // The very release that an interrupted run was moving may differ from it only in its time.
    return start != FROM_COMPLETE && recent && node.modified != entry->after.modified &&
           node.modified != entry->before.modified;
}

InstalledList later_installs(Journal *journal, InstalledList installed, Start start) {
    JournalEntry *history = journal_find(journal, CONDA_RECORDS "/history");
    bool unknown = history && history->touched && start == FROM_HALF_APPLIED;
    Strings runs = unknown ? later_conda_runs(journal, history) : (Strings){0};
    if (runs.count)
        history->fate = FATE_CHANGED;
    InstalledList later = {0};
    EACH (each, installed) {
        if (is_later(journal, each->package, start, runs))
            PUSH(journal->arena, later, *each);
    }
    return later;
}
