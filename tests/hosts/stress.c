/* Calls CUDA under hard conditions, and prints how many calls it made. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "shapes.h"

static atomic_long made;
static atomic_bool is_stopping;

static NOINLINE void ask(int times) {
    ask_cheaply(times);
    made += times;
}

static void *ask_a_thousand_times(void *unused) {
    ask(1000);
    return unused;
}

static void run_threads(int count, void *(*work)(void *), size_t stack_bytes,
                        void (*meanwhile)(void)) {
    pthread_t threads[256];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    REPEAT(count)
    REQUIRE(pthread_create(&threads[i], &attributes, work, NULL) == 0);
    if (meanwhile)
        meanwhile();
    is_stopping = true;
    REPEAT(count)
    pthread_join(threads[i], NULL);
}

static pthread_barrier_t barrier;

static void *ask_together(void *unused) {
    ask(1);
    pthread_barrier_wait(&barrier);
    REPEAT(20) {
        void *stream;
        cudaStreamCreate(&stream);
        launch();
        cudaStreamDestroy(stream);
    }
    return ask_a_thousand_times(unused);
}

static void many_threads(void) {
    pthread_barrier_init(&barrier, NULL, 256);
    run_threads(256, ask_together, MIB, NULL);
}

static void *ask_once(void *unused) {
    ask(1);
    return unused;
}

static void short_threads(void) {
    REPEAT(100 * 1000 / 4)
    run_threads(4, ask_once, MIB, NULL);
}

static void small_stacks(void) {
    run_threads(4, ask_a_thousand_times, PTHREAD_STACK_MIN, NULL);
}

static NOINLINE void branch(unsigned path, int depth) {
    if (!depth) {
        ask(1);
    } else if (path & 1) {
        branch(path >> 1, depth - 1);
        __asm__ volatile("nop"); /* keeps the two calls apart */
    } else {
        branch(path >> 1, depth - 1);
        __asm__ volatile("nop; nop");
    }
}

static void *ask_until_stopped(void *unused) {
    for (unsigned path = 0; !is_stopping; path++)
        branch(path, 6);
    return unused;
}

/* Keeps finding new sites for a long while, so that a fork meets the shim in every state. */
static void *explore_until_stopped(void *unused) {
    for (unsigned path = 0; !is_stopping; path++)
        branch(path, 13);
    return unused;
}

static void fork_often(void) {
    REPEAT(100) {
        pid_t child = fork();
        if (!child) {
            ask(3);
            _exit(0);
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
        made += 3;
    }
}

static void forks_among_threads(void) {
    ask(1); /* The stand-in, like CUDA, does not survive a fork in the middle of its start. */
    run_threads(4, explore_until_stopped, MIB, fork_often);
}

static void load_often(void) {
    REPEAT(200) {
        void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
        REQUIRE(plugin);
        ((void (*)(void))dlsym(plugin, "native_query"))();
        dlclose(plugin);
    }
}

static void loads_among_threads(void) {
    run_threads(4, ask_until_stopped, MIB, load_often);
}

static atomic_int signals_taken;

static void ask_in_handler(int signal_number) {
    (void)signal_number;
    ask(1);
    signals_taken++;
}

static void start_signals(void) {
    static char alternate[64 * KIB];
    ask(1);
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ask_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
}

static void signals_among_calls(void) {
    start_signals();
    for (unsigned path = 0; signals_taken < 5000; path++)
        branch(path, 10);
    signal(SIGALRM, SIG_IGN);
}

/* The shim holds its lock for part of each look-up. */
static void signals_among_lookups(void) {
    start_signals();
    while (signals_taken < 5000)
        REQUIRE(dlsym(RTLD_DEFAULT, "cudaMalloc"));
    signal(SIGALRM, SIG_IGN);
}

static ucontext_t scheduler, contexts[50];

static void fibre(int index) {
    REPEAT(20) {
        ask(1);
        launch();
        swapcontext(&contexts[index], &scheduler);
    }
}

/* Each stack has 8 KiB, between pages that cannot be touched. */
static void fibres(void) {
    enum { PAGE = 4 * KIB, STACK = 2 * PAGE };
    ask(1);
    launch();
    REPEAT(50) {
        char *pages = mmap(NULL, STACK + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(pages + PAGE, STACK, PROT_READ | PROT_WRITE);
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = pages + PAGE, .ss_size = STACK};
        makecontext(&contexts[i], (void (*)(void))fibre, 1, i);
    }
    REPEAT(50 * 20)
    swapcontext(&scheduler, &contexts[i % 50]);
}

static void deep_stacks(void) {
    REPEAT(100)
    branch(0, 10 * 1000);
}

static void million_stacks(void) {
    REPEAT(1000 * 1000)
    branch((unsigned)i, 20);
}

static void thousand_stacks(void) {
    REPEAT(1000)
    branch((unsigned)i, 10);
}

static void many_calls(void) {
    REPEAT(10) {
        ask(10 * 1000 * 1000);
        if (i == 0 || i == 9)
            print_memory();
    }
}

static void until_killed(void) {
    for (unsigned path = 0;; path++)
        branch(path, 24);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {
        SCENARIO(many_threads),          SCENARIO(short_threads),
        SCENARIO(small_stacks),          SCENARIO(forks_among_threads),
        SCENARIO(loads_among_threads),   SCENARIO(signals_among_calls),
        SCENARIO(signals_among_lookups), SCENARIO(fibres),
        SCENARIO(deep_stacks),           SCENARIO(million_stacks),
        SCENARIO(thousand_stacks),       SCENARIO(many_calls),
        SCENARIO(until_killed),          {0}};
    standin_set_slowness(0);
    REQUIRE(count == 2);
    run_scenario(scenarios, arguments[1]);
    printf("%ld\n", made);
    return 0;
}
