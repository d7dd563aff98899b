/* One hot call beneath loops of many forms. */
#include "host.h"

static volatile int rounds = 20; /* unknown to the optimiser */
static properties_buffer properties;

static inline __attribute__((always_inline)) void inlined_query(void) {
    REQUIRE(cudaGetDeviceProperties(&properties, 0) == 0); // site: inlined
}

static NOINLINE int tail_query(int device) {
    return cudaGetDeviceProperties(&properties, device); // site: tail
}

static NOINLINE void helper(void) {
    inlined_query();
}

static NOINLINE void helper_with_own_loop(void) {
    for (int i = 0; i < rounds; i++)
        standin_spend_ns(1);
    helper();
    standin_spend_ns(1);
}

static void for_loop(void) {
    for (int i = 0; i < rounds; i++) // loop: for
        inlined_query();
}

static void while_loop(void) {
    int left = rounds;
    while (left--) { // loop: while
        standin_spend_ns(1);
        helper_with_own_loop();
    }
}

static void do_loop(void) {
    int left = rounds;
    do { // loop: do
        helper();
    } while (--left); // end: do
}

static void endless_loop(void) {
    int done = 0;
    for (;;) { // loop: endless
        helper();
        if (++done == rounds)
            break;
    }
}

static void nested_loops(void) {
    for (int outer = 0; outer < rounds; outer++) {
        standin_spend_ns(1);
        for (int inner = 0; inner < rounds; inner++) // loop: nested
            helper();
    }
}

static void after_inner_loop(void) {
    for (int outer = 0; outer < rounds; outer++) { // loop: after-inner
        for (int inner = 0; inner < rounds; inner++)
            standin_spend_ns(1);
        helper();
    }
}

static void with_switch(void) {
    for (int i = 0; i < 8 * rounds; i++) { // loop: switch
        /* clang-format off */
        switch (i % 8) {
        case 0: puts("zero"); break;
        case 1: standin_spend_ns(1); break;
        case 2: standin_set_kernel_ns(2); break;
        case 3: helper(); break;
        case 4: cudaGetLastError(); break;
        case 5: cudaDeviceSynchronize(); break;
        default: break;
        }
        /* clang-format on */
    }
}

static void through_tail_call(void) {
    for (int i = 0; i < rounds; i++) // loop: tail
        REQUIRE(tail_query(0) == 0);
}

static void unrolled(void) {
#pragma GCC unroll 20
    for (int i = 0; i < 20; i++) // loop: unrolled
        helper();
    standin_spend_ns(1);
}

static NOINLINE void descend(int depth) {
    helper();
    if (depth) {
        descend(depth - 1);
        descend(depth - 1);
        standin_spend_ns(1);
    }
}

static void recursion(void) {
    descend(rounds / 4);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"for", for_loop},
                                                {"while", while_loop},
                                                {"do", do_loop},
                                                {"endless", endless_loop},
                                                {"nested", nested_loops},
                                                {"after-inner", after_inner_loop},
                                                {"switch", with_switch},
                                                {"tail", through_tail_call},
                                                {"recursion", recursion},
                                                {"unrolled", unrolled},
                                                {0}};
    standin_set_slowness(0);
    return count == 2 ? run_scenario(scenarios, arguments[1]) : 2;
}
