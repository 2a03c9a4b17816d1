#include "base/map.h"

#include <stdint.h>
#include <string.h>

struct MapSlot {
    const char *key;
    void *value;
    size_t hash;
};

// Most keys are long paths, so it takes eight bytes at a time.
static size_t hash_of(const char *key) {
    size_t length = strlen(key);
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        if (length - at >= sizeof word)
            memcpy(&word, key + at, sizeof word);
        else
            for (size_t i = at; i < length; i++)
                word = word << 8 | (unsigned char)key[i];
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return (size_t)(hash * 0x9e3779b97f4a7c15U >> 24);
}

static struct MapSlot *find_slot(const Map *map, const char *key, size_t hash) {
    for (size_t i = hash;; i++) {
        struct MapSlot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

void *map_get(const Map *map, const char *key) {
    return map->count ? find_slot(map, key, hash_of(key))->value : NULL;
}

void map_put(Arena *arena, Map *map, const char *key, void *value) {
    if (map->count * 2 >= map->capacity) {
        Map grown = {NULL, map->count, map->capacity ? map->capacity * 2 : 16};
        grown.slots = arena_alloc(arena, grown.capacity, sizeof *grown.slots);
        for (size_t i = 0; i < map->capacity; i++) {
            if (map->slots[i].key)
                *find_slot(&grown, map->slots[i].key, map->slots[i].hash) = map->slots[i];
        }
        *map = grown;
    }
    size_t hash = hash_of(key);
    struct MapSlot *slot = find_slot(map, key, hash);
    map->count += !slot->key;
    *slot = (struct MapSlot){key, value, hash};
}

bool map_add(Arena *arena, Map *map, const char *key) {
    if (map_get(map, key))
        return false;
    map_put(arena, map, key, map);
    return true;
}
