#include "record/counts.h"

_Alignas(RECORD_ALIGNMENT) _Atomic uint32_t process_counts[RECORD_ALIGNMENT / sizeof(uint32_t)];
