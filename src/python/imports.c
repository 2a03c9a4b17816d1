#include "python/imports.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const char *at;
    bool bracketed;
} Cursor;

static void advance(Cursor *cursor, size_t length) {
    cursor->at = (cursor->bracketed ? lexer_skip_space : lexer_skip_blanks)(cursor->at + length);
}

static bool take(Cursor *cursor, const char *token) {
    size_t length = strlen(token);
    if (strncmp(cursor->at, token, length) != 0 ||
        (is_name_character(*token) && is_name_character(cursor->at[length])))
        return false;
    advance(cursor, length);
    return true;
}

// NULL where there is none.
static const char *take_name(Cursor *cursor) {
    const char *start = cursor->at;
    size_t length = 0;
    while (is_name_character(start[length]) ||
           (length && start[length] == '.' && is_name_character(start[length + 1])))
        length++;
    advance(cursor, length);
    return length ? str_slice(cursor->arena, start, length) : NULL;
}

static const char *take_dotted_name(Cursor *cursor) {
    const char *name = take_name(cursor);
    if (!name || *cursor->at != '.')
        return name;
    Strings parts = strings_of(cursor->arena, name);
    while (take(cursor, ".")) {
        if (!(name = take_name(cursor)))
            return NULL;
        PUSH(cursor->arena, parts, name);
    }
    return strings_join(cursor->arena, parts, ".");
}

static bool read_modules(Cursor *cursor, const char *start, ImportStatements *imports) {
    do {
        ImportStatement import = {take_dotted_name(cursor), .start = start};
        if (take(cursor, "as"))
            import.aliases = strings_of(cursor->arena, take_name(cursor));
        if (!import.module || (import.aliases.count && !import.aliases.items[0]))
            return false;
        PUSH(cursor->arena, *imports, import);
    } while (take(cursor, ","));
    return true;
}

static bool read_names(Cursor *cursor, ImportStatement *import) {
    if ((import->is_star = take(cursor, "*")))
        return true;
    cursor->bracketed = *cursor->at == '(';
    advance(cursor, cursor->bracketed);
    do {
        const char *name = take_name(cursor),
                   *alias = take(cursor, "as") ? take_name(cursor) : name;
        if (!name || !alias)
            return false;
        PUSH(cursor->arena, import->names, name);
        PUSH(cursor->arena, import->aliases, alias);
    } while (take(cursor, ",") && *cursor->at != ')');
    bool bracketed = cursor->bracketed;
    cursor->bracketed = false;
    return !bracketed || take(cursor, ")");
}

static bool read_from(Cursor *cursor, const char *start, ImportStatements *imports) {
    ImportStatement import = {"", .is_from = true, .start = start};
    while (take(cursor, "."))
        import.level++;
    if ((!import.level || !take(cursor, "import")) &&
        (!(import.module = take_dotted_name(cursor)) || !take(cursor, "import")))
        return false;
    bool sound = read_names(cursor, &import);
    PUSH(cursor->arena, *imports, import);
    return sound;
}

bool imports_of_statement(Arena *arena, const Statement *statement, ImportStatements *imports) {
    Cursor cursor = {arena, statement->text};
    return (statement->kind == STATEMENT_FROM ? read_from : read_modules)(&cursor, statement->start,
                                                                          imports) &&
           (cursor.at >= statement->end || *cursor.at == '#');
}

static ImportCertainty certainty_of_body(const Statement *statement) {
    static const char *const NEVER[] = {
        "TYPE_CHECKING:", "typing.TYPE_CHECKING:", "False:", "__name__ == "};
    for (size_t i = 0; i < COUNT_OF(NEVER); i++) {
        if (str_starts(statement->text, NEVER[i]))
            return IMPORT_NEVER;
    }
    switch (statement->kind) {
    case STATEMENT_DEF:
        return IMPORT_DEFERRED;
    case STATEMENT_TRY:
    case STATEMENT_WITH: // as contextlib.suppress does
        return IMPORT_CAUGHT;
    case STATEMENT_CLASS:
    case STATEMENT_FINALLY:
        return IMPORT_CERTAIN;
    default:
        return IMPORT_CONDITIONAL;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_BLOCK deep
static void gather(Arena *arena, const Statement *statement, ImportStatement around,
                   ImportStatements *imports) {
    for (; statement; statement = statement->next) {
        if (statement->body) {
            ImportStatement inner = {.certainty = certainty_of_body(statement)};
            inner.certainty =
                inner.certainty > around.certainty ? inner.certainty : around.certainty;
            inner.for_checkers =
                around.for_checkers || statement_mentions(statement, "TYPE_CHECKING");
            gather(arena, statement->body, inner, imports);
            continue;
        }
        size_t first = imports->count;
        imports_of_statement(arena, statement, imports);
        for (; first < imports->count; first++) {
            imports->items[first].certainty = around.certainty;
            imports->items[first].for_checkers = around.for_checkers;
        }
    }
}

ImportStatements imports_scan(Arena *arena, Arena *scratch, const char *code,
                              LiteralSink literals) {
    ImportStatements imports = {0};
    Scan scan = statements_scan(scratch, code, (ScanOptions){EVERY_DEFINITION, true, literals});
    gather(arena, scan.first, (ImportStatement){0}, &imports);
    return imports;
}

const char *import_absolute_name(Arena *arena, const char *package, int level, const char *module) {
    if (!level)
        return module;
    size_t length = strlen(package);
    for (; length && level > 1; level--) {
        while (length && package[--length] != '.') {
        }
    }
    return length ? str_format(arena, "%.*s%s%s", (int)length, package, *module ? "." : "", module)
                  : NULL;
}
