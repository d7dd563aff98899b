/* Shows one text after another: in place on a terminal, and elsewhere each below the last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From here on, the signals that end a command are noted for screen_wait(), so that the terminal is
 * put back as it was. */
void screen_open(void);

/* How many lines fit; SIZE_MAX off a terminal. */
size_t screen_lines(void);

void screen_show(const char *text);

/* By the monotonic clock. Returns false if the user has asked for the end. */
bool screen_wait(uint64_t until_ns);
