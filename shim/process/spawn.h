/* Runs a program at exit, once the standstill has begun. */
#pragma once

#include <stdbool.h>

/* Runs arguments[0] without LD_PRELOAD. All its output goes to standard error, if it `may_print`.
 * `input` becomes its standard input, unless that is -1. Returns its exit status, or -1 if it did
 * not exit normally. */
int spawn_and_wait(const char *const arguments[], int input, bool may_print);
