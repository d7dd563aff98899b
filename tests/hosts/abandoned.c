/* Abandons a hooked call, and then repeats a driver call that was nested in it, from every depth.
 * At one of them it lies exactly where it did. Prints how many calls were outermost. */
#include <setjmp.h>

#include "shapes.h"

enum { DEPTHS = 100, CALLS = 10 };

static jmp_buf escape;

static NOINLINE void ask_driver(void) {
    int value;
    REQUIRE(cuDeviceGetAttribute(&value, MULTIPROCESSOR_COUNT, 0) == 0);
}

static void ask_and_escape(void) {
    ask_driver();
    longjmp(escape, 1);
}

static NOINLINE void abandon_a_call(void) {
    standin_during_next_sync(ask_and_escape);
    if (!setjmp(escape))
        cudaDeviceSynchronize();
}

static NOINLINE void ask_beneath(size_t bytes) {
    volatile char *untouched = __builtin_alloca(bytes);
    REPEAT(CALLS)
    ask_driver();
    *untouched = 0;
}

int main(void) {
    standin_set_slowness(0);
    REPEAT(DEPTHS) {
        abandon_a_call();
        ask_beneath(16 * (size_t)(i + 1));
    }
    printf("%d\n", DEPTHS * CALLS);
    return 0;
}
