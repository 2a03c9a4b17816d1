// A Windows program that does what a test tells it to.
//   words WORD...            prints them as JSON
//   variable NAME            prints its value as JSON
//   quote SHELL WORD...      prints them as a command for that shell, as JSON
//   set SHELL NAME VALUE     the same for setting a variable; NAME may be +PATH or -NAME
//   with NAME=VALUE WORD...  runs a command with that variable, and prints what it printed
//   page NUMBER WORD...      sets the console's code page, and prints a command's bytes in hex
//   hold SECONDS WORD...     loads each word that is a DLL, keeps the others in its heap, prints
//                            its number, and waits that long or for the end of its input. It logs
//                            $LOG in UTF-16, as ONNX Runtime does
#include "base/quote.h"
#include "base/shell.h"
#include "base/variables.h"
#include "os/dynamic_library.h"
#include "os/subprocess.h"
#include "os/system.h"
#include "os/wide_windows.h"

#include <fcntl.h>
#include <io.h>
#include <jansson.h>
#include <stdlib.h>

static Strings from(Strings words, size_t start) {
    return (Strings){words.items + start, words.count - start};
}

static int print(Strings words) {
    json_t *array = json_array();
    EACH (word, words)
        json_array_append_new(array, *word ? json_string(*word) : json_null());
    json_dumpf(array, stdout, JSON_ENSURE_ASCII);
    putchar('\n');
    return 0;
}

static const char *command_for(Arena *arena, Strings words) {
    Shell shell = SHELL_POSIX;
    shell_named(words.items[1], &shell);
    shell_choose(shell);
    if (str_equal(words.items[0], "quote"))
        return quote_command(arena, from(words, 2));
    const char *name = words.items[2];
    return *name == '+'   ? shell_prepend_path(arena, from(words, 3))
           : *name == '-' ? shell_unset_variable(arena, name + 1)
                          : shell_set_variable(arena, name, words.items[3]);
}

static int run_with(Arena *arena, Strings words) {
    SubprocessResult result =
        subprocess_run(arena, (Subprocess){from(words, 2), strings_of(arena, words.items[1])});
    fputs(result.output, stdout);
    fputs(result.errors, stderr);
    return result.status;
}

static void print_hex(void *arena, const char *bytes, size_t size) {
    fputs(str_hex(arena, (const unsigned char *)bytes, size), stdout);
}

static int print_bytes(Arena *arena, Strings words) {
    SetConsoleOutputCP((UINT)strtoul(words.items[1], NULL, 10));
    subprocess_run(arena, (Subprocess){from(words, 2), .watch = print_hex, .context = arena});
    return 0;
}

static int hold(Arena *arena, Strings words) {
    Strings rest = from(words, 2);
    EACH (word, rest) {
        // A word is kept backwards on the command line, so that only its copy can be found.
        if (!str_ends(*word, ".dll") && !str_ends(*word, ".pyd"))
            _strrev(str_copy(arena, *word));
        else if (!dynamic_open(system_path_argument(arena, *word)))
            return 1;
    }
    const wchar_t *log = _wgetenv(L"LOG");
    if (log) {
        _setmode(_fileno(stderr), _O_U16TEXT);
        fputws(log, stderr);
        fflush(stderr);
    }
    printf("%lu\n", GetCurrentProcessId());
    fflush(stdout);
    DWORD seconds = strtoul(words.items[1], NULL, 10);
    if (seconds)
        Sleep(seconds * 1000);
    else
        getchar();
    return 0;
}

int main(int argc, char **argv) {
    Arena *arena = arena_create();
    Strings words = system_start(arena, argc, argv);
    const char *job = words.count ? words.items[0] : NULL;
    if (str_equal(job, "words"))
        return print(from(words, 1));
    if (str_equal(job, "variable"))
        return print(strings_of(arena, variable(system_variables(arena), words.items[1])));
    if (str_equal(job, "quote") || str_equal(job, "set"))
        return print(strings_of(arena, command_for(arena, words)));
    if (str_equal(job, "with"))
        return run_with(arena, words);
    if (str_equal(job, "page"))
        return print_bytes(arena, words);
    return str_equal(job, "hold") ? hold(arena, words) : 2;
}
