/* The counter by which the shim times calls. The folder of each processor implements this. */
#pragma once

#include <stdint.h>

uint64_t cycle_counter_now(void);
