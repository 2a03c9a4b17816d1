#include "os/subprocess/witness_posix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// The other end must see it when the command closes one. Files stay open, since closing one would
// release a lock that this process holds on it. All of our own are closed on exec.
void close_inherited_pipes(void) {
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        int handle = (int)strtol(entry->d_name, NULL, 10);
        struct stat file;
        if (handle > STDERR_FILENO && fcntl(handle, F_GETFD) == 0 && fstat(handle, &file) == 0 &&
            (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
            close(handle);
    }
    if (folder)
        closedir(folder);
}

static _Noreturn void be_witness(int link) {
    for (int handle = 0; handle < link; handle++)
        close(handle);
    close_inherited_pipes();
    // A signal that is sent to ongpu by name must not reach it.
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    for (unsigned char number; read(link, &number, 1) == 1;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        bool had = sigtimedwait(&one, NULL, &(struct timespec){0}) == number;
        if (write(link, &had, 1) != 1)
            break;
    }
    _exit(0);
}

bool witness_start(Witness *witness) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *witness = (Witness){fork(), ends[0]};
    if (witness->pid == 0) {
        close(ends[0]);
        be_witness(ends[1]);
    }
    close(ends[1]);
    return witness->pid > 0;
}

bool witness_has_had(const Witness *witness, int signal_number) {
    unsigned char byte = (unsigned char)signal_number;
    return send(witness->link, &byte, 1, MSG_NOSIGNAL) == 1 && read(witness->link, &byte, 1) == 1 &&
           byte;
}

void witness_stop(Witness *witness) {
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    witness->pid = 0;
}
