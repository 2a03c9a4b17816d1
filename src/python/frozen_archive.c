#include "python/frozen_archive.h"

#include "python/marshal.h"
#include "python/outline.h"

#include <zlib.h>

static const char MAGIC[] = "MEI\014\013\012\013\016";
static const char CONTENTS_OPTION[] = "pyi-contents-directory ";

// The trailer: the magic, the archive's size, its table's place and size, the Python and its file.
enum { ARCHIVE_SIZE = 8, TABLE_PLACE = 12, TABLE_SIZE = 16, PYTHON = 20, LIBRARY = 24 };
enum { TRAILER_SIZE = 88, FARTHEST_TRAILER = 256 * 1024 };
// An entry of the table: its size, its content's place and size, ..., its type and name.
enum { CONTENT_PLACE = 4, CONTENT_SIZE = 8, TYPE = 17, NAME = 18 };
// The inner archive of modules.
enum { MODULE_TABLE_PLACE = 8, KIND_MODULE = 0, KIND_PACKAGE = 1 };
enum { MOST_MODULES = 100000, LARGEST_MODULE = 16 * 1024 * 1024 };
enum { MOST_SEARCHED_BYTES = 512 * 1024 * 1024 };

static uint32_t read_big(Reader *reader, uint64_t at) {
    return __builtin_bswap32(read_u32(reader, at));
}

static const char *text_in(Arena *arena, Reader field) {
    const char *start = field.size ? (const char *)field.bytes : "";
    return str_slice(arena, start, strnlen(start, field.size));
}

static void add_modules(Arena *arena, FrozenArchive *frozen, Reader archive) {
    Reader listed = reader_slice(&archive, read_big(&archive, MODULE_TABLE_PLACE), archive.size);
    int minor = frozen->python.part[1];
    const Marshalled *table = marshal_read(arena, listed, minor, NULL);
    frozen->damaged |= !table || table->items.count > MOST_MODULES;
    for (size_t i = 0; !frozen->damaged && i < table->items.count; i++) {
        const Marshalled *entry = marshal_item(table, i), *place = marshal_item(entry, 1);
        const char *name = marshal_item(entry, 0)->text;
        int32_t kind = marshal_item(place, 0)->number;
        Reader packed = reader_slice(&archive, (uint32_t)marshal_item(place, 1)->number,
                                     (uint32_t)marshal_item(place, 2)->number);
        if (name && (kind == KIND_MODULE || kind == KIND_PACKAGE))
            PUSH(arena, frozen->modules, (FrozenModule){name, packed, minor, kind == KIND_PACKAGE});
    }
}

static void read_table(Arena *arena, FrozenArchive *frozen, Reader archive, Reader table) {
    Reader modules = {0};
    for (uint64_t at = 0, size; at < table.size; at += size) {
        size = read_big(&table, at);
        if (size < NAME || !reader_holds(&table, at, size)) {
            frozen->damaged = true;
            return;
        }
        uint8_t type = read_u8(&table, at + TYPE);
        const char *name = text_in(arena, reader_slice(&table, at + NAME, size - NAME));
        Reader content = reader_slice(&archive, read_big(&table, at + CONTENT_PLACE),
                                      read_big(&table, at + CONTENT_SIZE));
        frozen->one_file |= type && strchr("bxZnd", type);
        if (type == 'o' && str_starts(name, CONTENTS_OPTION))
            frozen->contents = name + strlen(CONTENTS_OPTION);
        else if (type == 's')
            PUSH(arena, frozen->modules, (FrozenModule){name, content, .is_script = true});
        else if (type == 'z')
            modules = content;
    }
    if (modules.size && !frozen->one_file)
        add_modules(arena, frozen, modules);
}

static bool is_file_name(const char *name) {
    return *name && !strpbrk(name, "/\\:") && !str_equal(name, "..");
}

FrozenArchive *frozen_archive_read(Arena *arena, Reader bytes) {
    uint64_t from = bytes.size > FARTHEST_TRAILER ? bytes.size - FARTHEST_TRAILER : 0;
    int64_t last = -1;
    for (int64_t at; (at = reader_find(&bytes, from, MAGIC)) >= 0; from = (uint64_t)at + 1)
        last = at;
    if (last < 0)
        return NULL;
    Reader trailer = reader_slice(&bytes, (uint64_t)last, TRAILER_SIZE);
    uint64_t end = (uint64_t)last + TRAILER_SIZE, size = read_big(&trailer, ARCHIVE_SIZE);
    uint32_t number = read_big(&trailer, PYTHON), step = number < 100 ? 10 : 100;
    // A program may hold the magic for its own reasons, as the bare bootloader does.
    if (trailer.size < TRAILER_SIZE || size > end || number / step != 3)
        return NULL;
    FrozenArchive *frozen = NEW(arena, FrozenArchive);
    frozen->python = version_of(3, (int)(number % step));
    frozen->library = text_in(arena, reader_slice(&trailer, LIBRARY, TRAILER_SIZE));
    Reader archive = reader_slice(&bytes, end - size, size);
    uint32_t place = read_big(&trailer, TABLE_PLACE), length = read_big(&trailer, TABLE_SIZE);
    read_table(arena, frozen, archive, reader_slice(&archive, place, length));
    frozen->damaged |= !reader_holds(&archive, place, length) || !is_file_name(frozen->library) ||
                       (frozen->contents && !is_file_name(frozen->contents));
    return frozen;
}

// Into `room`, of LARGEST_MODULE bytes. What is not compressed is taken as it is.
static Reader inflated(Reader packed, uint8_t *room) {
    z_stream stream = {.next_in = (Bytef *)packed.bytes,
                       .avail_in = (uInt)packed.size,
                       .avail_out = LARGEST_MODULE};
    stream.next_out = room;
    if (inflateInit(&stream) != Z_OK)
        return packed;
    inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    return stream.total_out ? (Reader){room, stream.total_out} : packed;
}

Reader frozen_module_outline(Arena *arena, const void *origin) {
    const FrozenModule *module = origin;
    Arena *scratch = arena_create();
    Reader code = inflated(module->packed, arena_alloc(scratch, LARGEST_MODULE, 1));
    const char *text = outline_of_module(scratch, code, module->minor);
    Reader outline = {text ? (const uint8_t *)str_copy(arena, text) : NULL,
                      text ? strlen(text) : 0};
    arena_destroy(scratch);
    return outline;
}

static bool search_code(const FrozenArchive *frozen, const char *word, const char *skipped) {
    Arena *scratch = arena_create();
    uint8_t *room = arena_alloc(scratch, LARGEST_MODULE, 1);
    Strings packages = str_words(scratch, skipped, " ");
    bool found = false;
    uint64_t searched = 0;
    EACH (module, frozen->modules) {
        if (found || searched > MOST_SEARCHED_BYTES)
            break;
        if (!module->is_script && strings_contain(packages, str_until(scratch, module->name, ".")))
            continue;
        Reader code = inflated(module->packed, room);
        searched += code.size + module->packed.size;
        found = reader_find(&code, 0, word) >= 0;
    }
    arena_destroy(scratch);
    return found;
}

bool frozen_code_names(Arena *arena, FrozenArchive *frozen, const char *word, const char *skipped) {
    const char *question = str_format(arena, "%s %s", word, skipped);
    bool *answer = map_get(&frozen->answers, question);
    if (!answer) {
        answer = NEW(arena, bool);
        *answer = search_code(frozen, word, skipped);
        map_put(arena, &frozen->answers, question, answer);
    }
    return *answer;
}
