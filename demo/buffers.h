/* The memory of the kernel demos, and the check of a result against its CPU reference. */
#pragma once

#include <stddef.h>

/* What an output holds before a kernel runs, so that a missing store shows. */
enum { POISON_BYTE = 0xcd };

/* The same number of bytes on both sides, with none to spare for an overrun to hide in. */
struct mirror {
    void *host, *device;
    size_t bytes;
};

struct mirror mirror_allocate(size_t bytes);
void mirror_free(struct mirror mirror);
void mirror_upload(struct mirror mirror);

/* The same bytes in every run, on both sides. */
void mirror_randomise(struct mirror mirror);

void *device_allocate(size_t bytes);
void device_poison(void *device, size_t bytes);

/* Exits unless `actual`, on the device, equals what was uploaded to `expected`, which repeats if it
 * is shorter. It may spoil `actual`. */
void require_equal(const char *name, void *actual, size_t bytes, struct mirror expected);

/* The last line of a demo. */
void print_comparisons(void);
