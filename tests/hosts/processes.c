/* Forks, execs and dies in various ways. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static const char *self;

static void forks(void) {
    ask_cheaply(10);
    for (int calls = 0; calls <= 200; calls += 100) {
        if (fork() == 0) {
            ask_cheaply(calls);
            exit(0);
        }
        wait(NULL);
    }
    ask_cheaply(10);
}

static void plain(void) {
    ask_cheaply(5);
}

static void execs(void) {
    ask_cheaply(10);
    execl(self, self, "plain", NULL);
}

static void is_killed(void) {
    ask_cheaply(1000);
    raise(SIGKILL);
}

static void exits_at_once(void) {
    ask_cheaply(1000);
    printf("never flushed");
    _exit(3);
}

static void crashes(void) {
    ask_cheaply(1000);
    abort();
}

static void keeps_running(void) {
    ask_cheaply(1000);
    puts("ready");
    fflush(stdout);
    pause();
}

static void announce_child(int signal_number) {
    (void)signal_number;
    if (write(STDOUT_FILENO, "SIGCHLD\n", 8) != 8)
        _exit(99);
}

static void watches_children(void) {
    signal(SIGCHLD, announce_child);
    ask_cheaply(1);
}

static void asks_slowly(void) {
    properties_buffer properties;
    for (int i = 0; i < 50; i++)
        cudaGetDeviceProperties(&properties, 0);
}

static void asks_cheaply_in_long_run(void) {
    standin_set_slowness(0);
    asks_slowly();
    sleep(2);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"fork", forks},
                                                {"plain", plain},
                                                {"exec", execs},
                                                {"kill", is_killed},
                                                {"_exit", exits_at_once},
                                                {"crash", crashes},
                                                {"wait", keeps_running},
                                                {"sigchld", watches_children},
                                                {"slow", asks_slowly},
                                                {"cheap-in-long-run", asks_cheaply_in_long_run},
                                                {0}};
    self = arguments[0];
    return count == 2 ? run_scenario(scenarios, arguments[1]) : 2;
}
