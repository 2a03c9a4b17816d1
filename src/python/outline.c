#include "python/outline.h"

#include "python/marshal.h"

enum { LONGEST_TEXT = 200, LARGEST_OUTLINE = 1024 * 1024, MOST_DOTS = 32, MOST_NAMES = 1000 };

// The numbers of the instructions, up to each release. Of a later one only the strings are shown.
typedef struct {
    int last_minor;
    uint8_t extend, load_constant, store_name, import_name;
} Opcodes;

static const Opcodes OPCODES[] = {
    {12, 144, 100, 90, 108},
    {13, 71, 83, 114, 75},
    {14, 69, 82, 116, 73},
};

typedef struct {
    uint8_t opcode;
    uint32_t argument;
} Instruction;

typedef struct {
    Arena *arena;
    const Marshalled *constants, *names;
    const Opcodes *opcodes;
    Buffer text;
} Outline;

static bool is_quotable(const char *text) {
    return text && strnlen(text, LONGEST_TEXT) < LONGEST_TEXT && !strpbrk(text, "'\"\\\r\n");
}

static void add_line(Outline *outline, const char *before, const char *text, const char *after) {
    if (is_quotable(text) && outline->text.count < LARGEST_OUTLINE)
        buffer_add(outline->arena, &outline->text,
                   str_format(outline->arena, "%s%s%s\n", before, text, after));
}

static const Marshalled *loaded_by(const Outline *outline, Instruction instruction) {
    bool loads = instruction.opcode == outline->opcodes->load_constant;
    return marshal_item(loads ? outline->constants : NULL, instruction.argument);
}

// The conditions that it stands under are not worked out, so every import counts as caught.
static void add_import(Outline *outline, const char *module, Instruction level, Instruction names) {
    Arena *arena = outline->arena;
    const Marshalled *constant = loaded_by(outline, level), *listed = loaded_by(outline, names);
    uint32_t dots = constant->kind == MARSHAL_NUMBER ? (uint32_t)constant->number : level.argument;
    if (dots > MOST_DOTS)
        return;
    Strings taken = {0};
    for (size_t i = 0; i < listed->items.count && i < MOST_NAMES; i++) {
        if (is_quotable(listed->items.items[i]->text))
            PUSH(arena, taken, listed->items.items[i]->text);
    }
    const char *start = str_replace(arena, str_format(arena, "%*s", (int)dots, ""), " ", ".");
    add_line(outline, str_format(arena, "try:\n    %s %s", taken.count ? "from" : "import", start),
             module,
             str_format(arena, "%s%s\nexcept ImportError:\n    pass", taken.count ? " import " : "",
                        strings_join(arena, taken, ", ")));
}

static void add_statements(Outline *outline, Reader code) {
    const Opcodes *opcodes = outline->opcodes;
    Instruction earlier = {0}, last = {0};
    uint32_t high = 0;
    for (uint64_t at = 0; at + 1 < code.size && outline->text.count < LARGEST_OUTLINE; at += 2) {
        Instruction now = {read_u8(&code, at), high << 8 | read_u8(&code, at + 1)};
        high = now.opcode == opcodes->extend ? now.argument : 0;
        if (now.opcode == opcodes->extend)
            continue;
        const char *name = marshal_item(outline->names, now.argument)->text;
        const Marshalled *value = loaded_by(outline, last);
        if (now.opcode == opcodes->import_name && is_quotable(name))
            add_import(outline, name, earlier, last);
        else if (now.opcode == opcodes->store_name && value->kind == MARSHAL_TEXT &&
                 is_quotable(name))
            add_line(outline, str_format(outline->arena, "%s = '", name), value->text, "'");
        earlier = last;
        last = now;
    }
}

const char *outline_of_module(Arena *arena, Reader code, int minor) {
    Strings texts = {0};
    const Marshalled *module = marshal_read(arena, code, minor, &texts);
    if (!module || module->kind != MARSHAL_CODE)
        return NULL;
    Outline outline = {arena, marshal_item(module, MARSHAL_CONSTANTS),
                       marshal_item(module, MARSHAL_NAMES)};
    for (size_t i = COUNT_OF(OPCODES); i-- > 0 && minor <= OPCODES[i].last_minor;)
        outline.opcodes = &OPCODES[i];
    if (outline.opcodes)
        add_statements(&outline, marshal_item(module, MARSHAL_INSTRUCTIONS)->bytes);
    EACH (constant, outline.constants->items) {
        if ((*constant)->kind == MARSHAL_CODE && !str_starts((*constant)->text, "<"))
            add_line(&outline, "def ", (*constant)->text, "(): pass");
    }
    EACH (text, texts)
        add_line(&outline, "'", *text, "'");
    return buffer_finish(arena, &outline.text);
}
