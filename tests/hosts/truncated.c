/* Has its profile truncated between two batches of calls, and shows what it knows of SIGBUS. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shapes.h"

static sigjmp_buf recovery;
static volatile sig_atomic_t signals_handled;

/* With new sites and a ring that wraps, so that every kind of record is written. */
static void *work(void *unused) {
    REPEAT(300 * 1000) {
        int value;
        launch();
        cudaDeviceGetAttribute(&value, 1000 + i / 1000, 0);
    }
    return unused;
}

static void truncate_profile(void) {
    REQUIRE(system("for file in \"${CUDASPY_OUTPUT:-/none}\"/*.cudaspy; do "
                   "[ ! -e \"$file\" ] || truncate -s \"${SIZE:-0}\" \"$file\"; done") == 0);
}

static void truncate_and_work(void) {
    truncate_profile();
    work(NULL);
}

static void plain(void) {
    work(NULL);
    truncate_and_work();
}

static void among_threads(void) {
    pthread_t threads[3];
    launch();
    REPEAT(3)
    pthread_create(&threads[i], NULL, work, NULL);
    truncate_and_work();
    REPEAT(3)
    pthread_join(threads[i], NULL);
}

static void show_mask(void) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("blocked %d\n", sigismember(&mask, SIGBUS));
}

static void set_all(int how) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(how, &all, NULL);
}

static void blocked_before(void) {
    set_all(SIG_BLOCK);
    plain();
    show_mask();
}

static void blocked_after(void) {
    launch();
    set_all(SIG_SETMASK);
    truncate_and_work();
    show_mask();
    set_all(SIG_UNBLOCK);
    show_mask();
}

static void count_signal(int number) {
    signals_handled += number == SIGBUS;
}

static void recover(int number, siginfo_t *info, void *context) {
    printf("signal %d, code %d, %s\n", number, info->si_code, context ? "a context" : "none");
    siglongjmp(recovery, 1);
}

static void fault(void) {
    volatile char *beyond_end = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    fflush(stdout);
    printf("read %d\n", *beyond_end);
}

static void show_action(void) {
    struct sigaction action;
    sigaction(SIGBUS, NULL, &action);
    printf("default %d, own %d, flags %x\n", action.sa_handler == SIG_DFL,
           action.sa_sigaction == recover, action.sa_flags);
}

static void handle_own_fault(int flags) {
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO | flags},
              NULL);
    launch();
    show_action();
    truncate_and_work();
    if (!sigsetjmp(recovery, 1))
        fault();
    show_action();
}

static void handler_before(void) {
    handle_own_fault(0);
}

static void handler_after(void) {
    launch();
    show_action();
    handle_own_fault(SA_RESETHAND);
}

static void held_back(void) {
    launch();
    REQUIRE(signal(SIGBUS, count_signal) == SIG_DFL);
    set_all(SIG_BLOCK);
    raise(SIGBUS);
    printf("handled %d\n", signals_handled);
    set_all(SIG_UNBLOCK);
    printf("handled %d\n", signals_handled);
    truncate_and_work();
}

static void own_fault(void) {
    launch();
    fault();
}

static void own_signal(void) {
    launch();
    raise(SIGBUS);
}

static void forks(void) {
    set_all(SIG_BLOCK);
    launch();
    if (!fork()) {
        execlp("grep", "grep", "-E", "SigBlk|SigIgn", "/proc/self/status", NULL);
        _exit(1);
    }
    wait(NULL);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {SCENARIO(plain),
                                                SCENARIO(among_threads),
                                                SCENARIO(blocked_before),
                                                SCENARIO(blocked_after),
                                                SCENARIO(handler_before),
                                                SCENARIO(handler_after),
                                                SCENARIO(held_back),
                                                SCENARIO(own_fault),
                                                SCENARIO(own_signal),
                                                SCENARIO(forks),
                                                {0}};
    REQUIRE(count == 2);
    standin_set_slowness(0);
    standin_set_kernel_ns(0);
    run_scenario(scenarios, arguments[1]);
    puts("done");
    return 0;
}
