#include "repair/archive/members.h"

#include "base/path.h"
#include "text/text.h"

#include <string.h>

enum { MOST_LINKS = 40 };

bool member_path_escapes(Arena *arena, const char *path) {
    // To Windows, these separate folders, name a drive, or name a hidden stream of a file.
    if (ON_WINDOWS && strpbrk(path, "\\:"))
        return true;
    return path_is_absolute(path) || strings_contain(str_words(arena, path, "/"), "..");
}

void members_add(Arena *arena, Members *members, Member member) {
    Member *known = map_get(&members->by_path, member.path);
    if (!known) {
        known = NEW(arena, Member);
        PUSH(arena, members->all, known);
        map_put(arena, &members->by_path, member.path, known);
    }
    *known = member;
}

static const char *folder_of(Arena *arena, const char *path) {
    return strchr(path, '/') ? path_parent(arena, path) : "";
}

typedef struct {
    Arena *arena;
    const Members *members;
    int links;
} Walk;

// Where the link would lead once unpacked; NULL where that is outside the archive, or a loop.
// NOLINTNEXTLINE(misc-no-recursion): MOST_LINKS bounds the depth
static const char *resolve(Walk *walk, const Member *link, bool follow_last) {
    if (path_is_absolute(link->link) || ++walk->links > MOST_LINKS)
        return NULL;
    const char *path = folder_of(walk->arena, link->path);
    Strings parts = str_words(walk->arena, link->link, "/");
    for (size_t i = 0; path && i < parts.count; i++) {
        if (str_equal(parts.items[i], "..")) {
            path = *path ? folder_of(walk->arena, path) : NULL;
        } else if (!str_equal(parts.items[i], ".")) {
            path = path_join(walk->arena, path, parts.items[i]);
            const Member *next = map_get(&walk->members->by_path, path);
            if (next && next->link && (follow_last || i + 1 < parts.count))
                path = resolve(walk, next, true);
        }
    }
    return path;
}

const Member *members_follow(Arena *arena, const Members *members, const Member *link) {
    const char *path = resolve(&(Walk){arena, members}, link, false);
    return path ? map_get(&members->by_path, path) : NULL;
}

const char *members_find_escape(Arena *arena, const Members *members) {
    EACH (entry, members->all) {
        const Member *member = *entry;
        for (const char *up = folder_of(arena, member->path); *up; up = folder_of(arena, up)) {
            if (map_get(&members->by_path, up))
                return SAY(arena, MSG_MEMBER_THROUGH_LINK, member->path, up);
        }
        if (member->link && !resolve(&(Walk){arena, members}, member, true))
            return SAY(arena, MSG_MEMBER_LINK_ESCAPES, member->path, member->link);
    }
    return NULL;
}
