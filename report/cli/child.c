#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/fail.h"

enum { STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

/* The child is in the same process group, so the terminal's signals reach it by themselves. Only a
 * hang-up may go to the session's leader alone. */
static int wait_and_forward(pid_t child, const sigset_t *watched) {
    for (;;) {
        int status;
        if (waitpid(child, &status, WNOHANG) == child)
            return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status)
                                       : WEXITSTATUS(status);
        siginfo_t info;
        int signal_number = sigwaitinfo(watched, &info);
        bool is_from_terminal =
            info.si_code == SI_KERNEL && !(signal_number == SIGHUP && getsid(0) == getpid());
        if (signal_number > 0 && signal_number != SIGCHLD && !is_from_terminal &&
            info.si_pid != child)
            kill(child, signal_number);
    }
}

int child_run(const char *const command[], bool *started) {
    sigset_t watched, inherited_mask;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaddset(&watched, forwarded[i]);
    sigprocmask(SIG_BLOCK, &watched, &inherited_mask);
    void (*inherited_child_action)(int) = signal(SIGCHLD, SIG_DFL);

    int errors[2];
    pid_t child = pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        fail("cannot start a process: %s", strerror(errno));
    if (!child) {
        signal(SIGCHLD, inherited_child_action);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        execvp(command[0], (char *const *)command);
        int cause = errno;
        _exit(write(errors[1], &cause, sizeof cause) > 0 && cause == ENOENT ? STATUS_NOT_FOUND
                                                                            : STATUS_NOT_RUNNABLE);
    }
    close(errors[1]);
    int cause = 0;
    *started = read(errors[0], &cause, sizeof cause) == 0;
    close(errors[0]);
    if (!*started)
        complain("cannot run %s: %s", command[0], strerror(cause));
    int status = wait_and_forward(child, &watched);

    /* The signal that ended the command must not end the report too; a fresh one may. */
    while (sigtimedwait(&watched, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    return status;
}
