/* Runs a command in the foreground as if nothing stood between it and the caller. */
#pragma once

#include <stdbool.h>

/* Returns its status as a shell would: 128+N for signal N, 126 or 127 if it cannot be started.
 * `started` says whether it was. */
int child_run(const char *const command[], bool *started);
