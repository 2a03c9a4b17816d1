#include "python/tokens.h"

static const char DIGITS[] = "0123456789_";

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_keyword(const char *word, size_t length) {
    static const char KEYWORDS[][sizeof "continue"] = {
        "and",    "as",   "assert", "async",  "await",  "break",   "class", "continue",
        "def",    "del",  "elif",   "else",   "except", "finally", "for",   "from",
        "global", "if",   "import", "in",     "is",     "lambda",  "not",   "nonlocal",
        "or",     "pass", "raise",  "return", "try",    "while",   "with",  "yield"};
    for (size_t i = 0; length < sizeof *KEYWORDS && *word >= 'a' && i < COUNT_OF(KEYWORDS); i++) {
        if (*KEYWORDS[i] == *word && !KEYWORDS[i][length] && memcmp(KEYWORDS[i], word, length) == 0)
            return true;
    }
    return false;
}

static const char *skip_number(const char *at) {
    if (*at == '0' && at[1] && strchr("xXoObB", at[1]))
        return at + 2 + strspn(at + 2, "0123456789abcdefABCDEF_");
    at += strspn(at, DIGITS);
    if (*at == '.')
        at += 1 + strspn(at + 1, DIGITS);
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        at = is_digit(*exponent) ? exponent + strspn(exponent, DIGITS) : at;
    }
    return at + (*at == 'j' || *at == 'J');
}

// Every byte past ASCII counts as a letter, so these would pass for part of a name.
static bool is_typography(const char *at) {
    static const char *const MARKS[] = {"\u00a0", "\u2002", "\u2003", "\u2009", "\u200b", "\u2018",
                                        "\u2019", "\u201c", "\u201d", "\u202f", "\u3000", "\ufeff"};
    for (size_t i = 0; (*at & 0x80) && i < COUNT_OF(MARKS); i++) {
        if (str_starts(at, MARKS[i]))
            return true;
    }
    return false;
}

static size_t operator_length(const char *at) {
    if (*at == '.')
        return at[1] == '.' && at[2] == '.' ? 3 : 1;
    if (*at == '-' && at[1] == '>')
        return 2;
    size_t length = at[1] == *at && strchr("*/<>", *at) ? 2 : 1;
    return length + (at[length] == '=' && strchr("+-*/%@&|^<>=!:", *at));
}

void tokens_next(Tokens *tokens) {
    const char *start = lexer_skip_space(tokens->start + tokens->length), *at = start;
    if (start >= tokens->end || tokens->lexer.problem.at) {
        tokens->kind = TOKEN_END;
        return;
    }
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        tokens->kind = TOKEN_NUMBER;
        at = skip_number(at);
    } else {
        for (; is_name_character(*at); at++) {
            if (is_typography(at))
                lexer_complain(&tokens->lexer, at, MSG_SYNTAX_TYPOGRAPHY);
        }
        size_t length = (size_t)(at - start);
        if ((*at == '"' || *at == '\'') && length <= 2 && strspn(start, "rRbBuUfFtT") == length) {
            tokens->kind = TOKEN_STRING;
            at = lexer_skip_string(&tokens->lexer, at);
        } else if (length) {
            tokens->kind = is_keyword(start, length) ? TOKEN_KEYWORD : TOKEN_NAME;
        } else {
            tokens->kind = TOKEN_OPERATOR;
            at += operator_length(at);
        }
    }
    tokens->start = start;
    tokens->length = (size_t)(at - start);
}

Tokens tokens_open(const char *text, const char *end) {
    Tokens tokens = {{text}, end, .start = text};
    tokens_next(&tokens);
    return tokens;
}

void tokens_fail(Tokens *tokens, Message message) {
    lexer_complain(&tokens->lexer, tokens->start, message);
    tokens->kind = TOKEN_END;
}

const char *tokens_take(Tokens *tokens, Arena *arena) {
    const char *text = str_slice(arena, tokens->start, tokens->length);
    tokens_next(tokens);
    return text;
}
