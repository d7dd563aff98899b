#include "process/signal_exports.h"

#include "base/bus_guard.h"
#include "env/libc.h"

typedef int action_function(int number, const struct sigaction *action, struct sigaction *previous);
typedef sighandler_t handler_function(int number, sighandler_t handler);
typedef int mask_function(int how, const sigset_t *set, sigset_t *previous);

enum function { SIGACTION, SIGNAL, STRICT_SIGNAL, SIGPROCMASK, PTHREAD_SIGMASK, FUNCTION_COUNT };

/* A sanitizer calls these before the shim has started. */
static void *next(enum function function) {
    static const char *const names[] = {"sigaction", "signal", "__sysv_signal", "sigprocmask",
                                        "pthread_sigmask"};
    static void *_Atomic found[FUNCTION_COUNT];
    if (!found[function])
        found[function] = libc_next(names[function]);
    /* Before glibc 2.32 this one is in libpthread, which may be absent or out of sight. */
    if (!found[function] && function == PTHREAD_SIGMASK) {
        dlerror();
        found[function] = libc_next(names[SIGPROCMASK]);
    }
    return found[function];
}

void signal_exports_prepare(void) {
    for (enum function function = 0; function < FUNCTION_COUNT; function++)
        next(function);
}

static int set_action(int number, const struct sigaction *action, struct sigaction *previous) {
    bool is_lowered = number == SIGBUS && bus_guard_lower();
    int result = ((action_function *)next(SIGACTION))(number, action, previous);
    if (is_lowered)
        bus_guard_resume();
    return result;
}

static sighandler_t set_handler_by(enum function function, int number, sighandler_t handler) {
    bool is_lowered = number == SIGBUS && bus_guard_lower();
    sighandler_t previous = ((handler_function *)next(function))(number, handler);
    if (is_lowered)
        bus_guard_resume();
    return previous;
}

static sighandler_t set_handler(int number, sighandler_t handler) {
    return set_handler_by(SIGNAL, number, handler);
}

/* What signal() is in strict ISO C. */
static sighandler_t set_handler_once(int number, sighandler_t handler) {
    return set_handler_by(STRICT_SIGNAL, number, handler);
}

static int set_mask_by(enum function function, int how, const sigset_t *set, sigset_t *previous) {
    mask_function *set_mask = (mask_function *)next(function);
    if (!bus_guard_covers_thread)
        return set_mask(how, set, previous);
    bool seemed_blocked = bus_guard_seems_blocked;
    sigset_t rest;
    if (set && (how == SIG_SETMASK || sigismember(set, SIGBUS)))
        bus_guard_seems_blocked = how != SIG_UNBLOCK && sigismember(set, SIGBUS);
    if (set && how != SIG_UNBLOCK) {
        rest = *set;
        sigdelset(&rest, SIGBUS);
        set = &rest;
    }
    int result = set_mask(how, set, previous);
    if (result != 0)
        bus_guard_seems_blocked = seemed_blocked;
    else if (previous && seemed_blocked)
        sigaddset(previous, SIGBUS);
    return result;
}

static int set_process_mask(int how, const sigset_t *set, sigset_t *previous) {
    return set_mask_by(SIGPROCMASK, how, set, previous);
}

static int set_thread_mask(int how, const sigset_t *set, sigset_t *previous) {
    return set_mask_by(PTHREAD_SIGMASK, how, set, previous);
}

EXPORTED action_function sigaction __attribute__((alias("set_action")));
EXPORTED handler_function signal __attribute__((alias("set_handler")));
EXPORTED handler_function __sysv_signal __attribute__((alias("set_handler_once")));
EXPORTED handler_function sysv_signal __attribute__((alias("set_handler_once")));
EXPORTED mask_function sigprocmask __attribute__((alias("set_process_mask")));
EXPORTED mask_function pthread_sigmask __attribute__((alias("set_thread_mask")));
