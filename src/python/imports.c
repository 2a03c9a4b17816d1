#include "python/imports.h"

#include <string.h>

enum { DEEPEST_BLOCK = 100, TAB_STOP = 8 }; // as in Python's own tokenizer

typedef struct {
    int indent; // of the line that opens it
    ImportCertainty certainty;
} Block;

typedef struct {
    Arena *arena;
    const char *at;
    LiteralSink literals;
    Block blocks[DEEPEST_BLOCK];
    int depth;
    ImportStatements imports;
} Scanner;

static bool is_name_character(char c) {
    return c == '_' || (c & 0x80) || (c >= '0' && c <= '9') ||
           ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static const char *after_newline(const char *at) {
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : *at != 0);
}

// Inside brackets, line ends and comments are blanks too.
static void skip_blanks(Scanner *scanner, bool bracketed) {
    for (;;) {
        scanner->at += strspn(scanner->at, bracketed ? " \t\f\r\n" : " \t\f");
        if (*scanner->at == '\\')
            scanner->at = after_newline(scanner->at + 1);
        else if (bracketed && *scanner->at == '#')
            scanner->at += strcspn(scanner->at, "\r\n");
        else
            return;
    }
}

static bool take_word(Scanner *scanner, const char *word) {
    size_t length = strlen(word);
    if (*scanner->at != *word || strncmp(scanner->at, word, length) != 0 ||
        is_name_character(scanner->at[length]))
        return false;
    scanner->at += length;
    skip_blanks(scanner, false);
    return true;
}

static const char *take_dotted_name(Scanner *scanner, bool bracketed) {
    const char *start = scanner->at;
    while (is_name_character(*scanner->at) || *scanner->at == '.')
        scanner->at++;
    const char *name = str_slice(scanner->arena, start, (size_t)(scanner->at - start));
    skip_blanks(scanner, bracketed);
    return name;
}

static void skip_string(Scanner *scanner) {
    char quote = *scanner->at;
    bool triple = scanner->at[1] == quote && scanner->at[2] == quote;
    const char *start = scanner->at + (triple ? 3 : 1), *at = start;
    const char stops[] = {quote, '\\', triple ? '\0' : '\n', '\0'};
    while (*(at += strcspn(at, stops)) && *at != '\n') {
        if (*at == '\\')
            at = after_newline(at + 1);
        else if (triple && (at[1] != quote || at[2] != quote))
            at++;
        else
            break;
    }
    if (!triple)
        scanner->literals.take(scanner->literals.context, start, (size_t)(at - start));
    scanner->at = at + (*at != quote ? 0 : triple ? 3 : 1);
}

// Stops at the end of the logical line, or at `end` outside any bracket.
static void skip_to(Scanner *scanner, char end) {
    for (size_t brackets = 0;;) {
        char c = *(scanner->at += strcspn(scanner->at, "\"'#()[]{}\\;:\r\n"));
        if (!c || (!brackets && (c == end || c == '\r' || c == '\n')))
            return;
        if (c == '"' || c == '\'') {
            skip_string(scanner);
        } else if (c == '#') {
            scanner->at += strcspn(scanner->at, "\r\n");
        } else if (c == '\\') {
            scanner->at = after_newline(scanner->at + 1);
        } else {
            brackets += c == '(' || c == '[' || c == '{';
            brackets -= brackets && (c == ')' || c == ']' || c == '}');
            scanner->at++;
        }
    }
}

// `a as b, c`, in brackets or not.
static Strings take_names(Scanner *scanner) {
    Strings names = {0};
    bool bracketed = *scanner->at == '(';
    for (scanner->at += bracketed;; scanner->at++) {
        skip_blanks(scanner, bracketed);
        const char *name = take_dotted_name(scanner, bracketed);
        if (*name)
            PUSH(scanner->arena, names, name);
        if (take_word(scanner, "as"))
            take_dotted_name(scanner, bracketed);
        if (*scanner->at != ',')
            return names;
    }
}

static void scan_statement(Scanner *scanner, ImportCertainty certainty) {
    if (take_word(scanner, "import")) {
        Strings modules = take_names(scanner);
        EACH (module, modules)
            PUSH(scanner->arena, scanner->imports,
                 (ImportStatement){*module, .certainty = certainty});
    } else if (take_word(scanner, "from")) {
        ImportStatement statement = {"", .certainty = certainty};
        for (; *scanner->at == '.'; skip_blanks(scanner, false), statement.level++)
            scanner->at++;
        if (!take_word(scanner, "import")) {
            statement.module = take_dotted_name(scanner, false);
            take_word(scanner, "import");
        }
        statement.names = take_names(scanner);
        PUSH(scanner->arena, scanner->imports, statement);
    }
    skip_to(scanner, ';');
}

static bool never_holds(const char *condition) {
    static const char *const CONDITIONS[] = {
        "TYPE_CHECKING:", "typing.TYPE_CHECKING:", "False:", "__name__ == "};
    for (size_t i = 0; i < COUNT_OF(CONDITIONS); i++) {
        if (str_starts(condition, CONDITIONS[i]))
            return true;
    }
    return false;
}

// Reads the header of a compound statement, where the line starts with one.
static bool open_block(Scanner *scanner, ImportCertainty *certainty) {
    static const struct {
        const char *word;
        ImportCertainty certainty;
    } HEADERS[] = {
        {"if", IMPORT_CONDITIONAL},     {"elif", IMPORT_CONDITIONAL}, {"else", IMPORT_CONDITIONAL},
        {"except", IMPORT_CONDITIONAL}, {"for", IMPORT_CONDITIONAL},  {"while", IMPORT_CONDITIONAL},
        {"case", IMPORT_CONDITIONAL},   {"def", IMPORT_DEFERRED},     {"async", IMPORT_DEFERRED},
        {"try", IMPORT_CAUGHT},         {"with", IMPORT_CAUGHT}, // as contextlib.suppress does
        {"class", IMPORT_CERTAIN},      {"finally", IMPORT_CERTAIN},
    };
    for (size_t i = 0; i < COUNT_OF(HEADERS); i++) {
        if (!take_word(scanner, HEADERS[i].word))
            continue;
        ImportCertainty own = never_holds(scanner->at) ? IMPORT_NEVER : HEADERS[i].certainty;
        *certainty = own > *certainty ? own : *certainty;
        skip_to(scanner, ':');
        return *scanner->at == ':';
    }
    return false;
}

static void scan_line(Scanner *scanner) {
    int indent = 0;
    for (; *scanner->at == ' ' || *scanner->at == '\t'; scanner->at++)
        indent += *scanner->at == '\t' ? TAB_STOP - indent % TAB_STOP : 1;
    if (!strchr("#\r\n", *scanner->at)) {
        while (scanner->depth && scanner->blocks[scanner->depth - 1].indent >= indent)
            scanner->depth--;
    }
    ImportCertainty certainty =
        scanner->depth ? scanner->blocks[scanner->depth - 1].certainty : IMPORT_CERTAIN;
    if (open_block(scanner, &certainty)) {
        scanner->at++;
        if (scanner->depth < DEEPEST_BLOCK)
            scanner->blocks[scanner->depth++] = (Block){indent, certainty};
    }
    for (;; scanner->at++) {
        skip_blanks(scanner, false);
        scan_statement(scanner, certainty);
        if (*scanner->at != ';')
            break;
    }
    scanner->at = after_newline(scanner->at);
}

ImportStatements imports_scan(Arena *arena, const char *code, LiteralSink literals) {
    Scanner scanner = {arena, code, literals};
    while (*scanner.at)
        scan_line(&scanner);
    return scanner.imports;
}
