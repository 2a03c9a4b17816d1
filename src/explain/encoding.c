#include "explain/encoding.h"

enum { SNIFFED = 4096, REPLACEMENT = 0xFFFD, BYTE_ORDER_MARK = 0xFEFF };

typedef struct {
    uint32_t character; // 0 for none
    size_t size;
} Step;

static bool within(uint32_t value, uint32_t low, uint32_t high) {
    return value >= low && value <= high;
}

static uint32_t likeness(uint32_t c) {
    if (c == BYTE_ORDER_MARK || c == 0xAD || within(c, 0x200B, 0x200F))
        return 0;
    if (c == 0xA0 || c == 0x3000 || within(c, 0x2000, 0x200A) || within(c, 0x2500, 0x259F))
        return ' ';
    if (c == 0x85 || c == 0x2028 || c == 0x2029)
        return '\r';
    if (within(c, 0x2018, 0x201F))
        return c < 0x201C ? '\'' : '"';
    if (within(c, 0x2010, 0x2015) || c == 0x2212)
        return '-';
    if (within(c, 0xFF01, 0xFF5E))
        return c - 0xFF01 + '!';
    if (c == 0x241B || c == 0x2190) // how consoles show ESC
        return '\033';
    return c > 0xFFFF || within(c, 0xD800, 0xDFFF) || c == REPLACEMENT ? ' ' : c;
}

size_t encoding_put(uint32_t character, char *out) {
    uint32_t c = character < 0x80 ? character : likeness(character);
    if (c < 0x80) {
        out[0] = (char)c;
        return c != 0;
    }
    size_t size = 0;
    if (c >= 0x800)
        out[size++] = (char)(0xE0 | c >> 12);
    out[size++] = (char)(c >= 0x800 ? 0x80 | (c >> 6 & 0x3F) : 0xC0 | c >> 6);
    out[size++] = (char)(0x80 | (c & 0x3F));
    return size;
}

// UTF-16 without a mark shows in the zero halves of its ASCII characters.
static Units sniff(const uint8_t *bytes, size_t size) {
    size_t zeros[2] = {0}, count = size < SNIFFED ? size : SNIFFED;
    for (size_t i = 0; i < count; i++)
        zeros[i % 2] += !bytes[i];
    if (zeros[1] > count / 8 && zeros[1] > 4 * zeros[0])
        return UNITS_UTF16_LE;
    return zeros[0] > count / 8 && zeros[0] > 4 * zeros[1] ? UNITS_UTF16_BE : UNITS_BYTES;
}

static Step utf8_step(const uint8_t *at, size_t left) {
    size_t size = within(*at, 0xC2, 0xDF) ? 2 : within(*at, 0xE0, 0xEF) ? 3 : 4;
    if (!within(*at, 0xC2, 0xF4) || size > left)
        return (Step){0};
    uint32_t character = *at & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return (Step){0};
        character = character << 6 | (at[i] & 0x3F);
    }
    return (Step){character, size};
}

// Western code pages put accents at CP932's rarer lead bytes, and quotes at 0x91 to 0x94.
static bool is_cp932_pair(const Decoder *decoder, const uint8_t *at, size_t left) {
    if (left < 2 || !within(at[1], 0x40, 0xFC) || at[1] == 0x7F)
        return false;
    if (decoder->japanese)
        return within(*at, 0x81, 0x9F) || within(*at, 0xE0, 0xFC);
    bool quote = within(*at, 0x91, 0x94) && at[1] < 0x80 && (left < 3 || at[2] < 0x80);
    return within(*at, 0x81, 0x9F) && !quote;
}

static Step byte_step(Decoder *decoder, const uint8_t *at, size_t left) {
    if (left >= 2 && ((at[0] == 0xFF && at[1] == 0xFE) || (at[0] == 0xFE && at[1] == 0xFF))) {
        decoder->units = at[0] == 0xFF ? UNITS_UTF16_LE : UNITS_UTF16_BE;
        return (Step){0, 2};
    }
    // Zero bytes are dropped, which also reads the ASCII of unmarked UTF-16 in mid-file.
    if (*at < 0x80)
        return (Step){*at, 1};
    Step step = decoder->japanese ? (Step){0} : utf8_step(at, left);
    if (step.size)
        return step;
    if (!is_cp932_pair(decoder, at, left))
        return (Step){within(*at, 0x91, 0x94) ? '\'' : *at < 0xA0 ? ' ' : *at, 1};
    if (!decoder->cp932)
        decoder->cp932 = cp932_open(decoder->arena);
    decoder->japanese = true;
    return (Step){cp932_character(decoder->cp932, at[0], at[1]), 2};
}

static bool starts_with_ascii(const uint8_t *at, size_t left) {
    for (size_t i = 0; i < ENCODING_LOOKAHEAD; i++) {
        if (i == left || !(within(at[i], ' ', '~') || within(at[i], '\t', '\r') || at[i] == '\033'))
            return false;
    }
    return true;
}

static Step wide_step(Decoder *decoder, const uint8_t *at, size_t left) {
    if (left < 2 || starts_with_ascii(at, left)) {
        decoder->units = UNITS_BYTES;
        return (Step){*at, 1};
    }
    bool little = decoder->units == UNITS_UTF16_LE;
    return (Step){(uint32_t)(at[little] << 8 | at[!little]), 2};
}

size_t encoding_decode(Decoder *decoder, const uint8_t *bytes, size_t size, bool last, char *out,
                       size_t *used) {
    if (!decoder->started)
        decoder->units = sniff(bytes, size);
    decoder->started = true;
    size_t end = last ? size : size > ENCODING_LOOKAHEAD ? size - ENCODING_LOOKAHEAD : 0;
    size_t at = 0, written = 0;
    while (at < end) {
        if (decoder->units == UNITS_BYTES && !decoder->japanese) {
            while (at < end && within(bytes[at], 1, 0x7F))
                out[written++] = (char)bytes[at++];
            if (at == end)
                break;
        }
        Step step = decoder->units == UNITS_BYTES ? byte_step(decoder, bytes + at, size - at)
                                                  : wide_step(decoder, bytes + at, size - at);
        decoder->japanese &= step.character != '\n';
        written += encoding_put(step.character, out + written);
        at += step.size;
    }
    *used = at;
    return written;
}
