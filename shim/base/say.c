#include "base/say.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/signals.h"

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
    kernel_sigset risky = signal_bit(SIGPIPE) | signal_bit(SIGXFSZ);
    kernel_sigset previous = signals_mask(SIG_BLOCK, risky);
    if (syscall(SYS_write, STDERR_FILENO, text, length) < 0 && (errno == EPIPE || errno == EFBIG))
        syscall(SYS_rt_sigtimedwait, &risky, NULL, &(struct timespec){0}, sizeof risky);
    signals_mask(SIG_SETMASK, previous);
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
