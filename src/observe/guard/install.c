#include "observe/guard/install.h"

#include "base/path.h"
#include "base/reader.h"
#include "base/variables.h"
#include "loader/process.h"
#include "machine/shims.h"
#include "observe/guard/event.h"
#include "os/system.h"
#include "text/text.h"

#include <string.h>

extern const unsigned char AUDIT_LIBRARY[];
extern const size_t AUDIT_LIBRARY_SIZE;

// With any audit library, the loader sizes static thread-local storage before it has seen the
// program's libraries, so that one like jemalloc no longer fits. This much goes to whatever the
// command starts; more would make threads with the smallest stacks fail.
enum { USUAL_ROOM_FOR_TLS = 4608 };

// The command's own libraries get all that they ask for, as they would without the guard.
static const char *room_for_tls(Arena *arena, const char *command) {
    Source source = {arena, .cwd = system_cwd(arena), .processor = system_processor()};
    BinaryStore store = {&source};
    Strings variables = system_variables(arena);
    const char *program =
        strchr(command, '/') ? command
                             : command_on_path(&source, variable(variables, "PATH"), command, NULL);
    unsigned long long needed = 0;
    if (program && store_sound(&store, program)) {
        const Process *process = process_start((LoaderSetup){&store, variables}, program);
        EACH (object, process->loaded)
            needed += *object != process->program && (*object)->binary
                          ? (*object)->binary->thread_storage
                          : 0;
    }
    return str_format(arena, "glibc.rtld.optional_static_tls=%llu",
                      needed > USUAL_ROOM_FOR_TLS ? needed + USUAL_ROOM_FOR_TLS
                                                  : USUAL_ROOM_FOR_TLS);
}

// The user's own entries come later, and so win.
static const char *prepended(Arena *arena, const char *name, const char *entry) {
    const char *old = variable_nonempty(system_variables(arena), name);
    return str_format(arena, "%s=%s%s%s", name, entry, old ? ":" : "", old ? old : "");
}

const char *audit_install(Arena *arena, const Mailbox *mailbox, const char *command,
                          Strings *variables) {
    uint8_t *copy = arena_copy(arena, AUDIT_LIBRARY, AUDIT_LIBRARY_SIZE);
    int64_t place = reader_find(&(Reader){copy, AUDIT_LIBRARY_SIZE}, 0, SOCKET_PLACEHOLDER);
    if (place < 0)
        return text_of(MSG_RUN_BAD_BUILD);
    memcpy(copy + place, mailbox->socket, strlen(mailbox->socket) + 1);
    const char *path = path_join(arena, mailbox->folder, "libongpu-audit.so");
    PUSH(arena, *variables, prepended(arena, "LD_AUDIT", path));
    PUSH(arena, *variables, prepended(arena, "GLIBC_TUNABLES", room_for_tls(arena, command)));
    return mailbox_add_file(arena, path, copy, AUDIT_LIBRARY_SIZE);
}
