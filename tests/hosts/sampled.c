/* What sampling must leave alone: sampled SCENARIO [COUNT]. Each prints what the program saw. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "shapes.h"

static char **words;
static volatile unsigned sink;

static long processor_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / MS;
}

static NOINLINE void compute(int ms) {
    for (long end = processor_ms() + ms; processor_ms() < end;)
        for (int turn = 0; turn < 20000; turn++)
            sink++;
}

static void steps(void) {
    REPEAT(30) {
        launch();
        cudaDeviceSynchronize();
        compute(10);
        usleep(5000);
    }
}

static int entries_in(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    REQUIRE(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

/* Each call may block, and the masks let every signal in. */
static void system_calls(void) {
    long count = strtol(words[2], NULL, 10), cut_short = 0;
    int ends[2], polled = epoll_create1(0);
    sigset_t all, none;
    sigfillset(&all), sigemptyset(&none);
    REQUIRE(!pipe(ends) && !pthread_sigmask(SIG_BLOCK, &all, NULL));
    prctl(PR_SET_TIMERSLACK, 1);
    struct timespec moment = {.tv_nsec = US};
    struct pollfd readable = {ends[0], .events = POLLIN};
    char byte = 0;
    for (long done = 0; done < count; done += 8) {
        if (done % 1024 == 0)
            launch();
        long results[] = {write(ends[1], &byte, 1),
                          poll(&readable, 1, 10),
                          read(ends[0], &byte, 1),
                          nanosleep(&moment, NULL),
                          ppoll(&readable, 1, &moment, &none),
                          pselect(0, NULL, NULL, NULL, &(struct timespec){0}, &none),
                          epoll_pwait(polled, &(struct epoll_event){0}, 1, 0, &none),
                          sigtimedwait(&all, NULL, &moment) != -1 || errno != EAGAIN ? -1 : 0};
        for (size_t i = 0; i < sizeof results / sizeof *results; i++)
            cut_short += results[i] < 0;
    }
    printf("%ld cut short\n", cut_short);
}

static volatile sig_atomic_t caught[NSIG];

static void count_signal(int number) {
    caught[number]++;
}

static void signals(void) {
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 100000}, NULL);
    steps();
    REQUIRE(setgid(getgid()) == 0); /* glibc tells all threads of this by a signal. */
    sigset_t mask, pending;
    pthread_sigmask(SIG_BLOCK, NULL, &mask), sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d %d %d %d\n", caught[number], action.sa_handler == count_signal,
               sigismember(&mask, number), sigismember(&pending, number));
    }
}

static void descriptors(void) {
    int ends[2];
    REQUIRE(!pipe(ends));
    steps();
    close(ends[1]);
    printf("%d open, the next is %d, the pipe gives %zd\n", entries_in("/proc/self/fd"), dup(0),
           read(ends[0], &(char){0}, 1));
}

static void *step_once(void *unused) {
    launch();
    compute(2);
    return unused;
}

static void threads(void) {
    REPEAT(100) {
        pthread_t thread;
        REQUIRE(!pthread_create(&thread, NULL, step_once, NULL) && !pthread_join(thread, NULL));
    }
    puts("This is flushed by the last thread.");
    step_once(NULL);
    pthread_exit(NULL);
}

static void raw_exit(void) {
    step_once(NULL);
    syscall(SYS_exit, 4);
}

static void no_work(void) {
    ask_cheaply(100);
    cudaFree(device_buffer(KIB));
    compute(50);
    FILE *timers = fopen("/proc/self/timers", "r");
    printf("%d threads, timers %d\n", entries_in("/proc/self/task"), timers ? fgetc(timers) : EOF);
    if (timers)
        fclose(timers);
}

static void forks(void) {
    REPEAT(20) {
        step_once(NULL);
        pid_t child = fork();
        if (!child) {
            REQUIRE(entries_in("/proc/self/task") == 1);
            step_once(NULL), compute(10);
            execl("/bin/sh", "sh", "-c", "exit 7", NULL);
        }
        int status = 0;
        REQUIRE(waitpid(child, &status, 0) == child);
        printf("%x ", status);
    }
}

static ucontext_t scheduler, fibre;

static void fibres(void) {
    enum { BYTES = 256 * KIB };
    REQUIRE(!getcontext(&fibre));
    fibre.uc_stack = (stack_t){malloc(BYTES), .ss_size = BYTES};
    fibre.uc_link = &scheduler;
    makecontext(&fibre, steps, 0);
    REQUIRE(!swapcontext(&scheduler, &fibre));
    free(fibre.uc_stack.ss_sp);
}

static void small_signal_stack(void) {
    static char room[2048];
    sigaltstack(&(stack_t){room, .ss_size = sizeof room}, NULL);
    steps();
}

static void unloads(void) {
    for (long end = processor_ms() + 500; processor_ms() < end;) {
        launch();
        void *library = dlopen("libresolv.so.2", RTLD_NOW);
        REQUIRE(library && !dlclose(library));
    }
}

static void refuse(unsigned number, unsigned action) {
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
            !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, program}));
}

enum { CLOSE_RANGE = 436, REFUSED = SECCOMP_RET_ERRNO | EPERM };

static void reading_kills(void) {
    refuse(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS);
    steps();
}

static void old_kernel(void) {
    refuse(CLOSE_RANGE, SECCOMP_RET_ERRNO | ENOSYS);
    descriptors();
}

static void old_container(void) {
    refuse(CLOSE_RANGE, REFUSED), refuse(SYS_unshare, REFUSED);
    descriptors();
}

static void strict_sandbox(void) {
    refuse(SYS_process_vm_readv, REFUSED), refuse(SYS_timer_create, REFUSED);
    old_container();
}

static void no_threads(void) {
    enum { CLONE3 = 435 };
    refuse(CLONE3, REFUSED), refuse(SYS_clone, REFUSED);
    steps();
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {SCENARIO(steps),
                                                SCENARIO(system_calls),
                                                SCENARIO(signals),
                                                SCENARIO(descriptors),
                                                SCENARIO(threads),
                                                SCENARIO(no_work),
                                                SCENARIO(raw_exit),
                                                SCENARIO(forks),
                                                SCENARIO(fibres),
                                                SCENARIO(small_signal_stack),
                                                SCENARIO(unloads),
                                                SCENARIO(reading_kills),
                                                SCENARIO(old_kernel),
                                                SCENARIO(old_container),
                                                SCENARIO(strict_sandbox),
                                                SCENARIO(no_threads),
                                                {0}};
    words = arguments;
    return count >= 2 ? run_scenario(scenarios, arguments[1]) : 2;
}
