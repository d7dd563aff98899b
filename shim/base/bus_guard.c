#include "base/bus_guard.h"

#include <errno.h>
#include <unistd.h>

#include "base/signals.h"

atomic_bool bus_guard_is_up;
THREAD_LOCAL bool bus_guard_covers_thread, bus_guard_seems_blocked;

static struct {
    uintptr_t start;
    size_t bytes;
    void (*mend)(void);
    pid_t pid; /* A child of vfork shares this memory, but has actions of its own. */
} guarded;

/* Written in turn, so that the handler always finds a whole one. */
static struct kernel_sigaction host_actions[2];
static atomic_uint host_index;

static atomic_flag is_changing = ATOMIC_FLAG_INIT;
static kernel_sigset changer_mask;

static void begin_change(void) {
    kernel_sigset mask = signals_mask(SIG_SETMASK, ALL_SIGNALS);
    while (atomic_flag_test_and_set(&is_changing))
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000}, NULL);
    changer_mask = mask;
}

static void end_change(void) {
    kernel_sigset mask = changer_mask;
    atomic_flag_clear(&is_changing);
    signals_mask(SIG_SETMASK, mask);
}

static void set_host_action(struct kernel_sigaction action) {
    host_actions[!host_index] = action;
    host_index = !host_index;
}

/* It arrives once the handler has returned, unless it is blocked by then. */
static void send_again(siginfo_t *info, bool is_for_thread) {
    if (is_for_thread)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGBUS, info);
    else if (syscall(SYS_rt_sigqueueinfo, getpid(), SIGBUS, info) != 0)
        kill(getpid(), SIGBUS);
}

/* Returns false if that is for the host's handler to do. */
static bool settle(siginfo_t *info, ucontext_t *interrupted, struct kernel_sigaction host) {
    bool is_fault = info->si_code > 0;
    if (is_fault && (uintptr_t)info->si_addr - guarded.start < guarded.bytes) {
        guarded.mend();
    } else if (!is_fault && bus_guard_seems_blocked) {
        sigaddset(&interrupted->uc_sigmask, SIGBUS);
        send_again(info, info->si_code == SI_TKILL);
    } else if (host.handler == (void *)SIG_DFL || (host.handler == (void *)SIG_IGN && is_fault)) {
        signals_set_action(SIGBUS, (struct kernel_sigaction){0});
        send_again(info, true);
    } else {
        return host.handler == (void *)SIG_IGN;
    }
    return true;
}

static void handle(int number, siginfo_t *info, void *interrupted) {
    struct kernel_sigaction host = host_actions[host_index];
    int saved_errno = errno;
    bool is_settled = settle(info, interrupted, host);
    errno = saved_errno;
    if (is_settled)
        return;
    if (host.flags & SA_RESETHAND)
        set_host_action((struct kernel_sigaction){NULL, host.flags, host.restorer, host.mask});
    ((void (*)(int, siginfo_t *, void *))host.handler)(number, info, interrupted);
}

static void take_over(void) {
    struct kernel_sigaction host = signals_action(SIGBUS);
    if (host.handler == (void *)handle)
        return;
    set_host_action(host);
    if (host.handler != (void *)SIG_DFL && host.handler != (void *)SIG_IGN)
        signals_set_action(SIGBUS, (struct kernel_sigaction){
                                       (void *)handle, (host.flags & ~SA_RESETHAND) | SA_SIGINFO,
                                       host.restorer, host.mask});
    else
        signals_handle(SIGBUS, (void *)handle, SA_RESTART | SA_SIGINFO, 0);
}

void bus_guard_raise(void *start, size_t bytes, void (*mend)(void)) {
    begin_change();
    guarded.start = (uintptr_t)start;
    guarded.bytes = bytes;
    guarded.mend = mend;
    guarded.pid = getpid();
    take_over();
    bus_guard_is_up = true;
    end_change();
    bus_guard_cover_thread();
}

/* The host may have gone past libc, and replaced the guard. */
static void hand_back(void) {
    if (signals_action(SIGBUS).handler == (void *)handle)
        signals_set_action(SIGBUS, host_actions[host_index]);
}

bool bus_guard_lower(void) {
    if (!bus_guard_is_up || guarded.pid != getpid())
        return false;
    begin_change();
    hand_back();
    return true;
}

void bus_guard_resume(void) {
    take_over();
    end_change();
}

void bus_guard_unblock(void) {
    bus_guard_seems_blocked = signals_mask(SIG_BLOCK, 0) & signal_bit(SIGBUS);
    bus_guard_covers_thread = true;
    if (bus_guard_seems_blocked)
        signals_mask(SIG_UNBLOCK, signal_bit(SIGBUS));
}

void bus_guard_abandon(void) {
    if (bus_guard_is_up)
        hand_back();
    if (bus_guard_seems_blocked)
        signals_mask(SIG_BLOCK, signal_bit(SIGBUS));
    bus_guard_is_up = bus_guard_covers_thread = bus_guard_seems_blocked = false;
    atomic_flag_clear(&is_changing);
}
