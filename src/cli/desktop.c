#include "cli/desktop.h"

#include "base/path.h"
#include "cli/command.h"
#include "os/console.h"
#include "os/system.h"

// Explorer passes nothing but absolute paths.
bool desktop_started(Arena *arena, Strings words) {
    EACH (word, words) {
        if (!path_is_absolute(path_from_native(arena, *word)))
            return false;
    }
    return console_is_own();
}

// NULL, for the usual default, where the program was left in a folder such as Downloads.
static const char *own_folder(Arena *arena) {
    const char *folder = path_parent(arena, system_own_program());
    Session *session = session_open(arena, (SessionOptions){0});
    return target_resolve(&session->store, session->variables, folder).error ? NULL : folder;
}

static int command_on(const char *command, const char *target, Dispatch *dispatch) {
    Arena *arena = arena_create(); // so that no file stays mapped while the repair replaces it
    Strings words = strings_of(arena, command);
    strings_add(arena, &words, target);
    int status = dispatch(arena, words);
    arena_destroy(arena);
    return status;
}

int desktop_run(Arena *arena, Strings words, Dispatch *dispatch) {
    Strings targets = words.count ? words : strings_of(arena, own_folder(arena));
    Printer printer = printer_for(arena, stdout);
    int worst = EXIT_CLEAN;
    EACH (target, targets) {
        int status = command_on("check", *target, dispatch);
        print_line(&printer, STYLE_PLAIN, "");
        if (status == EXIT_FINDINGS)
            status = command_on("fix", *target, dispatch);
        worst = status > worst ? status : worst;
    }
    if (!words.count && (worst == EXIT_TROUBLE || !targets.items[0]))
        print_line(&printer, STYLE_PLAIN, text_of(MSG_DROP_A_FOLDER));
    print_line(&printer, STYLE_BOLD, text_of(MSG_PRESS_A_KEY));
    console_wait_for_key();
    return worst;
}
