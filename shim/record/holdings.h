/* Who holds the GPU's memory: each live block belongs to the stack that allocated it.
 *
 * A framework allocates about as often as it launches, so this has a lock of its own, which reads
 * no clock. Nothing is locked beneath it. */
#pragma once

#include "store/store.h"

/* The holder for a stack on a device. One with no stack stands in where the profile is short of
 * room. NULL if even that cannot be had. Takes the shim's lock. */
struct holder_record *holdings_holder(record_ref stack, int32_t device, bool is_tensors);

/* What a framework's allocator says of itself on one device. */
struct pool_totals {
    uint64_t allocated_bytes, reserved_bytes;
};

/* `block` is any number that no other live block has. `holder` and `totals` may be NULL. */
void holdings_add(uint64_t block, struct holder_record *holder, uint64_t bytes,
                  const struct pool_totals *totals);
void holdings_note_failure(struct holder_record *holder, uint64_t bytes,
                           const struct pool_totals *totals);

/* A block that is not known is ignored. `device` counts only with `totals`. */
void holdings_remove(uint64_t block, int32_t device, const struct pool_totals *totals);

/* Returns the most that any device has held since the previous call. From now on, the holders are
 * remembered where one holds more than `limit_bytes`. */
uint64_t holdings_watch(uint64_t limit_bytes);

/* In a forked child. */
void holdings_abandon(void);
