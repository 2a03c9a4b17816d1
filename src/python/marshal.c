#include "python/marshal.h"

#include <stdlib.h>

enum { REMEMBERED = 0x80, DEEPEST_VALUE = 200, MOST_VALUES = 1000000 };

typedef struct {
    Arena *arena;
    Reader bytes;
    uint64_t at;
    int minor, depth, values;
    LIST(const Marshalled *) remembered;
    Strings *texts;
} Reading;

static const Marshalled NOTHING = {MARSHAL_OTHER};

static Reader take(Reading *reading, uint64_t size) {
    reading->bytes.bad |= !reader_holds(&reading->bytes, reading->at, size);
    Reader taken = reader_slice(&reading->bytes, reading->at, size);
    reading->at += size;
    return taken;
}

static uint32_t take_number(Reading *reading, unsigned width) {
    Reader taken = take(reading, width);
    return (uint32_t)read_unsigned(&taken, 0, width);
}

static void take_text(Reading *reading, Marshalled *value, unsigned width) {
    Reader taken = take(reading, take_number(reading, width));
    value->kind = MARSHAL_TEXT;
    value->text =
        taken.size ? str_slice(reading->arena, (const char *)taken.bytes, taken.size) : "";
    if (reading->texts)
        PUSH(reading->arena, *reading->texts, value->text);
}

static const Marshalled *take_value(Reading *reading);

// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_VALUE deep
static void take_items(Reading *reading, Marshalled *value, uint32_t count) {
    for (uint32_t i = 0; i < count && !reading->bytes.bad; i++) {
        const Marshalled *item = take_value(reading);
        PUSH(reading->arena, value->items, item);
    }
}

// Counts, objects, the first line's number, and tables. The layout changed in 3.8 and 3.11.
// NOLINTNEXTLINE(misc-no-recursion): through take_items
static void take_code(Reading *reading, Marshalled *value) {
    bool recent = reading->minor >= 11;
    value->kind = MARSHAL_CODE;
    take(reading, sizeof(uint32_t) * (recent || reading->minor < 8 ? 5 : 6));
    take_items(reading, value, 8);
    value->text = marshal_item(value, recent ? 6 : 7)->text;
    take(reading, sizeof(uint32_t));
    take_items(reading, value, recent ? 2 : 1);
}

// NOLINTNEXTLINE(misc-no-recursion): through take_items
static void take_content(Reading *reading, Marshalled *value, char type) {
    if (type && strchr("zZaAtu", type)) {
        take_text(reading, value, type == 'z' || type == 'Z' ? 1 : 4);
    } else if (type && strchr(")([<>", type)) {
        value->kind = MARSHAL_SEQUENCE;
        take_items(reading, value, take_number(reading, type == ')' ? 1 : 4));
    } else if (type == 's') {
        value->kind = MARSHAL_BYTES;
        value->bytes = take(reading, take_number(reading, 4));
    } else if (type == 'i') {
        value->kind = MARSHAL_NUMBER;
        value->number = (int32_t)take_number(reading, 4);
    } else if (type == 'l') { // a long number, in digits of two bytes
        take(reading, 2 * (uint64_t)llabs((int32_t)take_number(reading, 4)));
    } else if (type == 'g' || type == 'y') { // real and complex
        take(reading, type == 'g' ? 8 : 16);
    } else if (type == ':') { // a slice
        take_items(reading, value, 3);
    } else if (type == 'c') {
        take_code(reading, value);
    } else {
        reading->bytes.bad |= !type || !strchr("NFTS.", type);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): through take_items
static const Marshalled *take_value(Reading *reading) {
    uint32_t type = take_number(reading, 1);
    reading->bytes.bad |= reading->depth == DEEPEST_VALUE || ++reading->values > MOST_VALUES;
    if (type == 'r') {
        uint32_t index = take_number(reading, 4);
        reading->bytes.bad |= index >= reading->remembered.count;
        return reading->bytes.bad ? &NOTHING : reading->remembered.items[index];
    }
    if (reading->bytes.bad)
        return &NOTHING;
    Marshalled *value = NEW(reading->arena, Marshalled);
    if (type & REMEMBERED)
        PUSH(reading->arena, reading->remembered, value);
    reading->depth++;
    take_content(reading, value, (char)(type & ~(uint32_t)REMEMBERED));
    reading->depth--;
    return value;
}

const Marshalled *marshal_read(Arena *arena, Reader bytes, int minor, Strings *texts) {
    Reading reading = {arena, bytes, .minor = minor, .texts = texts};
    const Marshalled *value = take_value(&reading);
    return reading.bytes.bad ? NULL : value;
}

const Marshalled *marshal_item(const Marshalled *value, size_t index) {
    return value && index < value->items.count ? value->items.items[index] : &NOTHING;
}
