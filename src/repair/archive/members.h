// The names in an archive, as a tree that exists only in memory. Nothing here looks at the disk.
#ifndef ONGPU_REPAIR_ARCHIVE_MEMBERS_H
#define ONGPU_REPAIR_ARCHIVE_MEMBERS_H

#include "base/map.h"
#include "base/str.h"

// A file or a link; folders are implied.
typedef struct {
    const char *path; // relative, without "." and ".."
    const char *link; // where a link points, or NULL
    const char *file; // where a file's bytes were put; NULL for one that was left out
} Member;

typedef struct {
    LIST(Member *) all;
    Map by_path;
} Members;

// True for a path that is absolute or has a ".." in it.
bool member_path_escapes(Arena *arena, const char *path);
// A later member of the same name takes the place of the earlier one, as with tar.
void members_add(Arena *arena, Members *members, Member member);
// The member that a link points to, which may be a link too; NULL for a folder or for nothing.
const Member *members_follow(Arena *arena, const Members *members, const Member *link);
// Says which link leads out of the archive or has members below it; NULL if none does.
const char *members_find_escape(Arena *arena, const Members *members);

#endif
