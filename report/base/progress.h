/* A line of progress on a terminal, once the work has taken long enough for someone to wonder. */
#pragma once

#include <stddef.h>

/* `total` is 0 if it is not known. */
void progress_show(const char *activity, size_t done, size_t total);
void progress_clear(void);
