/* The timing harness of the kernel demos: their options, medians, ceilings and table rows. */
#pragma once

#include <stddef.h>

/* Reads the options, requires a GPU and prints a heading. Returns the problem's size, which the
 * option `--UNIT` sets. */
size_t bench_start(char **arguments, const char *unit, size_t default_size);

/* Asks the device in the way that --query chose. Each launch helper calls it for each launch. */
int bench_multiprocessors(void);

/* The median time between events around `launch`, after a warm-up. */
double bench_median_ms(void (*launch)(const void *task), const void *task);

double bench_gb_per_s(size_t bytes, double ms);

/* 0 if `whole` is, as it is for an empty problem. */
double bench_ratio(double part, double whole);

/* These time cudaMemsetAsync or a copy on the device, start a table with it, and return its GB/s.
 * A copy counts the bytes read and the bytes written. */
double bench_write_ceiling(const char *title, void *output, size_t bytes);
double bench_copy_ceiling(const char *title, void *output, const void *input, size_t bytes);

/* A row of such a table. `remark` may be empty. */
void bench_row(const char *name, size_t bytes, double ms, double ceiling_gb_per_s,
               const char *remark);
