/* Native code between two Python frames, and a native helper that makes the hot call. */
#include <signal.h>
#include <sys/time.h>

#include "host.h"

void call_back(void (*callback)(void));
void call_back_from_two_lines(void (*callback)(void));
void native_query(void);
int ask_on_a_timer(int period_us);

void call_back(void (*callback)(void)) {
    callback();
    standin_spend_ns(1);
}

void call_back_from_two_lines(void (*callback)(void)) {
    for (int i = 0; i < 20; i++) {
        callback(); // site: once
        callback(); // site: twice
        if (i % 2)
            callback(); // site: thrice
        standin_spend_ns(1);
    }
}

void native_query(void) {
    properties_buffer properties;
    cudaGetDeviceProperties(&properties, 0); // site: native
}

static volatile sig_atomic_t asked;

static void ask_in_handler(int signal_number) {
    (void)signal_number;
    ask_cheaply(1);
    asked++;
}

/* A period of 0 stops the timer. Returns the number of calls so far. */
int ask_on_a_timer(int period_us) {
    ask_in_handler(0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ask_in_handler, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, period_us}, {0, period_us}}, NULL);
    return asked;
}
