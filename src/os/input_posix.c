#include "os/input.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *problem_of(int error) {
    switch (error) {
    case ENOENT:
    case ENOTDIR:
        return file_problem(FILE_ABSENT);
    case EACCES:
        return file_problem(FILE_DENIED);
    case ELOOP:
        return file_problem(FILE_LINK_LOOP);
    case EISDIR:
        return file_problem(FILE_FOLDER);
    default:
        return file_problem(FILE_UNREADABLE);
    }
}

static void release(void *input) {
    close(((Input *)input)->handle);
}

Input *input_open(Arena *arena, const char *path) {
    Input *input = NEW(arena, Input);
    input->handle = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : STDIN_FILENO;
    if (input->handle < 0)
        input->problem = problem_of(errno);
    else if (path)
        arena_defer(arena, release, input);
    return input;
}

size_t input_read(Input *input, char *buffer, size_t size) {
    while (!input->problem) {
        ssize_t count = read(input->handle, buffer, size);
        if (count >= 0)
            return (size_t)count;
        if (errno != EINTR)
            input->problem = problem_of(errno);
    }
    return 0;
}
