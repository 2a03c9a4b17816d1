#include "os/subprocess/errand_windows.h"

#include "os/system.h"

#include <stdlib.h>

#define ERRAND_VARIABLE "ONGPU_ERRAND"

typedef void Work(void *data);

struct Errand {
    uintptr_t work; // counted from the start of the program, which may lie elsewhere in the child
    bool done;
    _Alignas(16) char data[];
};

static uintptr_t program_start(void) {
    return (uintptr_t)GetModuleHandleW(NULL);
}

__attribute__((constructor)) static void run_errand(void) {
    const char *number = getenv(ERRAND_VARIABLE);
    Errand *errand =
        number ? MapViewOfFile(LongToHandle(strtol(number, NULL, 10)), FILE_MAP_WRITE, 0, 0, 0)
               : NULL;
    if (!errand)
        return;
    system_die_at_fault();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an offset into this program
    ((Work *)(program_start() + errand->work))(errand->data);
    errand->done = true;
    TerminateProcess(GetCurrentProcess(), 0);
}

Launched errand_launch(Arena *arena, Subprocess request, Errand **errand,
                       SubprocessResult *result) {
    SECURITY_ATTRIBUTES inherit = {sizeof inherit, NULL, TRUE};
    HANDLE memory = CreateFileMappingW(INVALID_HANDLE_VALUE, &inherit, PAGE_READWRITE, 0,
                                       (DWORD)(sizeof(Errand) + request.size), NULL);
    *errand = memory ? MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    Launched launched = {0};
    if (*errand) {
        (*errand)->work = (uintptr_t)request.function - program_start();
        memcpy((*errand)->data, request.data, request.size);
        request.words = strings_of(arena, system_own_program());
        const char *entry = str_format(arena, ERRAND_VARIABLE "=%d", (int)HandleToLong(memory));
        launched = launch(arena, &request,
                          (Launch){.shared = memory, .variable = entry, .flags = DETACHED_PROCESS},
                          result);
    } else {
        launch_note_failure(result, END_NO_RESOURCES, error_text(arena, GetLastError()));
    }
    handle_close(memory);
    return launched;
}

char *errand_answer(Errand *errand) {
    return errand && errand->done ? errand->data : NULL;
}

void errand_close(Errand *errand) {
    if (errand)
        UnmapViewOfFile(errand);
}
