#include "base/say.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct stat first_stderr;

void say_start(void) {
    fstat(STDERR_FILENO, &first_stderr);
}

bool say_is_safe(void) {
    struct stat now;
    if (fstat(STDERR_FILENO, &now) != 0)
        return false;
    return (now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino) ||
           isatty(STDERR_FILENO);
}

/* A closed pipe raises SIGPIPE and a file at its size limit SIGXFSZ; either would kill the host. */
static void write_without_signals(const char *text, size_t length) {
    sigset_t risky, previous;
    sigemptyset(&risky);
    sigaddset(&risky, SIGPIPE);
    sigaddset(&risky, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &risky, &previous);
    if (syscall(SYS_write, STDERR_FILENO, text, length) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&risky, NULL, &(struct timespec){0});
    sigprocmask(SIG_SETMASK, &previous, NULL);
}

void say(const char *format, ...) {
    int saved_errno = errno;
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof line)
        length = sizeof line - 1;
    if (length >= 0 && say_is_safe()) {
        line[length] = '\n';
        write_without_signals(line, (size_t)length + 1);
    }
    errno = saved_errno;
}
