/* Hands the device memory that CUDA allocates on to the holdings. What a framework takes for its
 * pool is left out, since its tensors are counted instead. These need the lock. */
#pragma once

#include "record/observation.h"

/* After a call that has allocated, or has found no room. `block` is as for the holdings. */
void blocks_add(const struct observation *seen, record_ref site, uint64_t block);
void blocks_remove(uint64_t block);

/* The calling thread's framework has handed out a tensor. Needs no lock. */
void blocks_confirm_pool(void);

/* Whether a framework came before the shim, and has not yet said how much it holds. */
bool blocks_may_be_unseen(void);
