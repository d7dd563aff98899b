#include "arch/cycle_counter.h"

uint64_t cycle_counter_now(void) {
    return __builtin_ia32_rdtsc();
}
