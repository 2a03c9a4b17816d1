// A repair as a POSIX shell script, for a Dockerfile or a colleague's copy of the environment.
#include "base/path.h"
#include "base/quote.h"
#include "repair/plan/effects.h"
#include "repair/plan/needs.h"
#include "repair/plan/parts.h"
#include "repair/plan/preload.h"

typedef struct {
    Draft draft;
    FixScript script;
    bool needs_ongpu; // what the new packages lack is known only once they are there
} Writer;

static void add_line(Writer *writer, const char *line) {
    PUSH(writer->draft.arena, writer->script.lines, line);
}

// A path in the environment follows the script's PYTHON to wherever that is.
static const char *word_for(const Writer *writer, const char *path) {
    Arena *arena = writer->draft.arena;
    const char *prefix = writer->draft.python->prefix;
    if (!path_within(path, prefix) || str_equal(path, prefix))
        return quote_shell(arena, path);
    return str_format(arena, "\"$prefix\"%s", quote_shell(arena, path + strlen(prefix)));
}

static void write_start(Writer *writer) {
    Arena *arena = writer->draft.arena;
    add_line(writer, "#!/bin/sh");
    add_line(writer, text_of(MSG_SCRIPT_HEADING));
    add_line(writer, "set -eu");
    add_line(writer, str_format(arena, "[ -n \"${PYTHON-}\" ] || PYTHON=%s",
                                quote_shell(arena, writer->draft.python->interpreter)));
    add_line(writer, "prefix=$(\"$PYTHON\" -c 'import sys; print(sys.prefix)')");
    add_line(writer,
             "site=$(\"$PYTHON\" -c 'import sysconfig; print(sysconfig.get_path(\"purelib\"))')");
}

static void write_packages(Writer *writer, const Resolution *resolution) {
    const char *folder = resolution->change.folder;
    Strings lines =
        manager_script(&writer->draft, resolution, folder ? word_for(writer, folder) : NULL);
    words_extend(writer->draft.arena, &writer->script.lines, lines);
}

// The wheels' folders are known ahead, and each library finds what it needs by its own RUNPATH.
static void foresee_hook(Writer *writer, const Need *need) {
    Draft *draft = &writer->draft;
    Arena *arena = draft->arena;
    if (!need->trace || !need->change.alone || need->change.remove.count) {
        writer->needs_ongpu |= !need->trace || need->change.remove.count;
        return;
    }
    ImportHook *hook = NULL;
    EACH (planned, draft->hooks)
        hook = str_equal(planned->module, need->trace->component->module) ? planned : hook;
    if (!hook && need->change.off_path.count) {
        PUSH(arena, draft->hooks, preload_start_hook(draft, need->trace));
        hook = &draft->hooks.items[draft->hooks.count - 1];
    }
    EACH (file, need->change.off_path)
        preload_add_to_hook(draft, hook, need->trace, path_name(*file), *file);
}

static void write_needs(Writer *writer, const TargetResult *target, Needs needs) {
    Draft *draft = &writer->draft;
    EACH (need, needs) {
        if (change_is_search(&need->change)) {
            writer->script.error = text_of(MSG_SCRIPT_CANNOT_SEARCH);
            return;
        }
        Resolution resolution = need_resolve(draft, target->target.python, need->change);
        if (!resolution.error && resolution.lacks_requirements)
            resolution = need_complete(draft, target->target.python, resolution);
        writer->script.error = resolution.error;
        if (resolution.error)
            return;
        if (resolution.added.count)
            write_packages(writer, &resolution);
        foresee_hook(writer, need);
    }
}

static void write_hook(Writer *writer, const ImportHook *hook) {
    Arena *arena = writer->draft.arena;
    HookFiles files = import_hook_files(arena, hook, writer->draft.python->version);
    EACH (file, files) {
        const char *path = str_format(arena, "\"$site\"/%s", quote_shell(arena, file->name));
        add_line(writer, str_format(arena, "rm -f %s", path));
        add_line(writer, str_format(arena, "cat >%s <<'END'", path));
        words_extend(arena, &writer->script.lines, str_words(arena, file->text, "\n"));
        add_line(writer, "END");
    }
}

// An image's build has no GPU to tell which libraries fit.
static const char *options_to_repeat(const Draft *draft) {
    Arena *arena = draft->arena;
    const Host *host = draft->before.host;
    Strings gpus = {0};
    EACH (gpu, host->gpus)
        strings_add(arena, &gpus, gpu->sm ? str_format(arena, "sm_%d", gpu->sm) : NULL);
    return str_format(arena, "%s%s%s%s%s", gpus.count ? " --gpu " : "",
                      strings_join(arena, gpus, ","), host->driver ? " --driver " : "",
                      host->driver ? quote_shell(arena, host->driver) : "",
                      draft->python->externally_managed ? " --break-system-packages" : "");
}

FixScript fix_script(Arena *arena, const FixRequest *request) {
    Writer writer = {0};
    Draft *draft = &writer.draft;
    const char *error = draft_start(draft, arena, request);
    if (error || !draft->python)
        return (FixScript){error ? error : text_of(MSG_INSTALL_NEEDS_PYTHON)};
    if (draft->python->windows)
        return (FixScript){text_of(MSG_SCRIPT_NOT_FOR_WINDOWS)};
    Strings links = {0};
    draft->parts = parts_choose(draft, &(Findings){0});
    TargetResult target = preload_plan(draft, &links);
    Needs needs = {0};
    error = request->install ? needs_of_install(draft, &target, &needs) : NULL;
    error = error ? error : draft_harm(draft, &target);
    if (!error && draft->python->externally_managed && !request->check.may_break_system)
        error = draft_refusal(draft);
    if (error)
        return (FixScript){error};
    if (!needs.count && !draft->supplies_library)
        needs = needs_of(draft, &target,
                         request->preference == PREFER_UPGRADE ? draft->parts : (Strings){0});
    write_start(&writer);
    size_t start_lines = writer.script.lines.count;
    EACH (link, links)
        add_line(&writer, str_format(arena, "rm -f -- %s", word_for(&writer, *link)));
    write_needs(&writer, &target, needs);
    EACH (hook, draft->hooks)
        write_hook(&writer, hook);
    if (writer.needs_ongpu) {
        add_line(&writer, text_of(MSG_SCRIPT_FINISH));
        add_line(&writer,
                 str_format(arena, "ongpu fix --yes --no-backup%s \"$PYTHON\" || [ $? = 1 ]",
                            options_to_repeat(draft)));
    }
    if (!writer.script.error && writer.script.lines.count == start_lines &&
        check_found_error(&draft->before))
        return (FixScript){text_of(MSG_SCRIPT_HAS_NO_REPAIR)};
    return writer.script;
}
