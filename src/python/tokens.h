// The tokens of one Python statement, one at a time.
#ifndef ONGPU_PYTHON_TOKENS_H
#define ONGPU_PYTHON_TOKENS_H

#include "python/lexer.h"

#include <string.h>

typedef enum {
    TOKEN_END,
    TOKEN_NAME, // also None, True and False
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_KEYWORD,
    TOKEN_OPERATOR,
} TokenKind;

typedef struct {
    Lexer lexer;
    const char *end;
    TokenKind kind; // of the current one
    const char *start;
    size_t length;
} Tokens;

Tokens tokens_open(const char *text, const char *end);
void tokens_next(Tokens *tokens);
// Notes the problem at the current token, and makes that the end.
void tokens_fail(Tokens *tokens, Message message);
// Returns a copy of the current one, and moves on.
const char *tokens_take(Tokens *tokens, Arena *arena);

// For a keyword or an operator.
static inline bool tokens_at(const Tokens *tokens, const char *token) {
    return tokens->kind >= TOKEN_KEYWORD && *tokens->start == *token &&
           strlen(token) == tokens->length && memcmp(tokens->start, token, tokens->length) == 0;
}

static inline bool tokens_accept(Tokens *tokens, const char *token) {
    bool found = tokens_at(tokens, token);
    if (found)
        tokens_next(tokens);
    return found;
}

#endif
