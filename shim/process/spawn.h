/* Runs a program at exit in such a way that the host cannot notice. */
#pragma once

/* Runs arguments[0] without LD_PRELOAD and with its output on standard error. `input` becomes its
 * standard input, unless it is -1. Returns its exit status, or -1 if it did not exit normally. */
int spawn_and_wait(const char *const arguments[], int input);
