/* The calls that order streams by other means than one event and one stream: those on a whole
 * context, launches that record an event, and graphs with events. Each adds edges to the ring. */
#pragma once

#include "record/observation.h"
#include "record/thread.h"

/* Before the call's own entry. `stream` is NULL if it has none. */
void edges_follow(struct thread *thread, const struct site_record *site,
                  const struct observation *seen, struct stream *stream);

/* A wait for a green context is one for the event that its edges record. 0 for any other call. */
uint64_t edges_awaited_event(const struct thread *thread, const struct observation *seen);
