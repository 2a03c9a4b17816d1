#include "base/quote.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/utf8.h"

#include <ctype.h>
#include <string.h>

static bool steers_terminal(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static const char *escape(Arena *arena, const char *text, bool controls) {
    Buffer out = {0};
    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        if (length && !(controls && steers_terminal(code))) {
            buffer_append(arena, &out, text, length);
            text += length;
        } else {
            buffer_add(arena, &out, str_format(arena, "\\x%02x", (unsigned char)*text++));
        }
    }
    return buffer_finish(arena, &out);
}

const char *quote_terminal(Arena *arena, const char *text) {
    return escape(arena, text, true);
}

const char *quote_invalid_utf8(Arena *arena, const char *text) {
    return escape(arena, text, false);
}

static bool is_plain(const char *text, const char *punctuation) {
    for (const char *c = text; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr(punctuation, *c))
            return false;
    }
    return *text;
}

static const char *quote_posix(Arena *arena, const char *text) {
    if (*text != '=' && is_plain(text, "_-+=.,/:@%"))
        return text;
    if (str_equal(quote_terminal(arena, text), text))
        return str_format(arena, "'%s'", str_replace(arena, text, "'", "'\\''"));
    // $'...' spells out what cannot be shown. Quotes go as \x27, so that a shell without this
    // form still sees one inert word.
    const char *inner = str_replace(arena, str_replace(arena, text, "\\", "\\x5c"), "'", "\\x27");
    return str_format(arena, "$'%s'", quote_terminal(arena, inner));
}

// PowerShell takes typographic quotes for quotes too.
const char *quote_powershell_string(Arena *arena, const char *text) {
    bool showable = str_equal(quote_terminal(arena, text), text);
    Buffer out = {0};
    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        if (!length || steers_terminal(code)) {
            buffer_add(arena, &out, str_format(arena, "$([char]0x%x)", length ? code : 0xfffd));
            text += length ? length : 1;
            continue;
        }
        if (showable && (code == '\'' || (code >= 0x2018 && code <= 0x201b)))
            buffer_append(arena, &out, text, length);
        if (!showable && (strchr("\"$`", *text) || (code >= 0x201c && code <= 0x201e)))
            buffer_add(arena, &out, "`");
        buffer_append(arena, &out, text, length);
        text += length;
    }
    return str_format(arena, showable ? "'%s'" : "\"%s\"", buffer_finish(arena, &out));
}

// It would split -a.b and -a:b in two, and swallow "--".
static const char *quote_powershell(Arena *arena, const char *text) {
    bool parameter = *text == '-' && (text[1] == '-' ? !text[2] : strpbrk(text, ".:") != NULL);
    return !parameter && is_plain(text, "_-+=./:\\") ? text : quote_powershell_string(arena, text);
}

const char *quote_windows_word(Arena *arena, const char *text, const char *quote) {
    Buffer out = {0};
    buffer_add(arena, &out, "\"");
    for (;; text++) {
        size_t backslashes = strspn(text, "\\");
        buffer_append(arena, &out, text, backslashes);
        if (text[backslashes] == '"' || !text[backslashes])
            buffer_append(arena, &out, text, backslashes);
        text += backslashes;
        if (!*text)
            break;
        buffer_append(arena, &out, *text == '"' ? quote : text, *text == '"' ? strlen(quote) : 1);
    }
    buffer_add(arena, &out, "\"");
    return buffer_finish(arena, &out);
}

// cmd expands %NAME% even in quotes. An empty piece of the variable `cd` breaks up such a name.
const char *quote_cmd_percent(Arena *arena, const char *text) {
    return str_replace(arena, text, "%", "%%cd:~,%");
}

// A doubled quote never leaves the rest of the word unquoted.
const char *quote_cmd(Arena *arena, const char *text) {
    return is_plain(text, "_-+./:\\")
               ? text
               : quote_cmd_percent(arena, quote_windows_word(arena, text, "\"\""));
}

const char *quote_shell(Arena *arena, const char *text) {
    text = path_show(arena, text);
    return shell_current() == SHELL_POWERSHELL ? quote_powershell(arena, text)
           : shell_current() == SHELL_CMD      ? quote_cmd(arena, quote_terminal(arena, text))
                                               : quote_posix(arena, text);
}

const char *quote_program(Arena *arena, const char *program) {
    const char *word = quote_shell(arena, program);
    bool needs_call = shell_current() == SHELL_POWERSHELL && (*word == '\'' || *word == '"');
    return needs_call ? str_format(arena, "& %s", word) : word;
}

static const char *quote_each(Arena *arena, Strings words, bool command) {
    Strings quoted = {0};
    EACH (word, words)
        PUSH(arena, quoted,
             command && word == words.items ? quote_program(arena, *word)
                                            : quote_shell(arena, *word));
    return strings_join(arena, quoted, " ");
}

const char *quote_words(Arena *arena, Strings words) {
    return quote_each(arena, words, false);
}

const char *quote_command(Arena *arena, Strings words) {
    return quote_each(arena, words, true);
}

Strings split_windows_words(Arena *arena, const char *line) {
    Strings words = {0};
    while (*(line += strspn(line, " \t"))) {
        Buffer word = {0};
        for (bool quoted = false; *line && (quoted || !strchr(" \t", *line));) {
            size_t backslashes = strspn(line, "\\");
            if (line[backslashes] != '"') {
                buffer_append(arena, &word, line, backslashes ? backslashes : 1);
                line += backslashes ? backslashes : 1;
                continue;
            }
            buffer_append(arena, &word, line, backslashes / 2);
            line += backslashes + 1;
            bool doubled = backslashes % 2 == 0 && quoted && *line == '"';
            line += doubled;
            if (backslashes % 2 || doubled)
                buffer_add(arena, &word, "\"");
            else
                quoted = !quoted;
        }
        PUSH(arena, words, buffer_finish(arena, &word));
    }
    return words;
}
