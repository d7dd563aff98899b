/* Follows what goes into each CUDA graph, from its capture or its nodes to the executable graph. */
#pragma once

#include "record/observation.h"
#include "record/thread.h"

/* For a call that has put work into the capture with this number; see struct stream. */
COLD_CODE void graphs_add_captured(uint16_t capture, const struct site_record *site);
COLD_CODE void graphs_add_captured_product(uint16_t capture, record_ref product);
void graphs_add_captured_event(uint16_t capture, uint64_t event, bool is_wait);

/* For an API with a `graph` field. The first comes before the call, since another thread may get a
 * destroyed handle at once. `site` is NULL if the call could not be recorded. */
void graphs_before(const struct api *api, const struct call_frame *call);
void graphs_after(struct thread *thread, const struct observation *seen,
                  const struct site_record *site);

/* In a forked child. */
void graphs_abandon(void);
