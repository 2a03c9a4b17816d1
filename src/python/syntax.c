#include "python/syntax.h"

#include "python/expressions.h"
#include "python/imports.h"

#include <string.h>

static bool may_follow(StatementKind kind, StatementKind before) {
    bool continues_try = kind == STATEMENT_EXCEPT || kind == STATEMENT_FINALLY;
    if (before == STATEMENT_TRY)
        return continues_try;
    if (before == STATEMENT_DECORATOR)
        return kind == STATEMENT_DECORATOR || kind >= STATEMENT_DEF;
    if (continues_try)
        return before == STATEMENT_EXCEPT ||
               (kind == STATEMENT_FINALLY && before == STATEMENT_ELSE);
    if (kind != STATEMENT_ELIF && kind != STATEMENT_ELSE)
        return true;
    return before == STATEMENT_IF || before == STATEMENT_ELIF ||
           (kind == STATEMENT_ELSE &&
            (before == STATEMENT_FOR || before == STATEMENT_WHILE || before == STATEMENT_EXCEPT));
}

// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_BLOCK deep
static SyntaxProblem check_block(Arena *arena, Statement *statement) {
    SyntaxProblem problem = {0};
    for (StatementKind before = STATEMENT_PASS; statement && !problem.at;
         before = statement->kind, statement = statement->next) {
        StatementKind kind = statement->kind;
        bool imports = kind == STATEMENT_IMPORT || kind == STATEMENT_FROM;
        if (!may_follow(kind, before) || (!statement->next && !may_follow(STATEMENT_PASS, kind)) ||
            (imports && !imports_of_statement(arena, statement, &(ImportStatements){0})))
            return (SyntaxProblem){statement->start, MSG_SYNTAX_INVALID};
        if (!imports && kind != STATEMENT_CASE)
            expression_of(arena, statement, &problem);
        if (!problem.at)
            problem = check_block(arena, statement->body);
    }
    return problem;
}

SyntaxProblem syntax_check(Arena *arena, const char *text, size_t size, const Scan *scan) {
    size_t length = strlen(text);
    if (length < size)
        return (SyntaxProblem){text + length, MSG_SYNTAX_NUL};
    const char *start = scan->first ? scan->first->start : text;
    if (start > text && (start[-1] == ' ' || start[-1] == '\t'))
        return (SyntaxProblem){start, MSG_SYNTAX_INDENT};
    SyntaxProblem problem = check_block(arena, scan->first);
    bool is_earlier =
        problem.at && (!scan->problem.at || lexer_count_lines(problem.at, scan->problem.at));
    return is_earlier ? problem : scan->problem;
}
