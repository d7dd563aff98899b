/* Messages on standard error, written so that they can never harm the host. */
#pragma once

#include <stdbool.h>

/* Notes which file standard error is, before the host can close it. */
void say_start(void);

/* False once descriptor 2 is closed, or has been reused for a file or socket of the host's. */
bool say_is_safe(void);

/* Writes one line. Leaves errno alone and raises no signal. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
