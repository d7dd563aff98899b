/* Writes the packets of a Perfetto trace: tracks, and the events on them. */
#pragma once

#include "base/index.h"
#include "render/protobuf.h"

/* Packets that name their texts by number. Set the first two fields; `id` is not 0. */
struct sequence {
    FILE *file;
    uint32_t id;
    uint32_t track_count;
    struct index text_numbers;
    struct protobuf packet, text_packet;
};

/* A sequence begins with its process. Each returns the id of the new track. */
uint64_t perfetto_process(struct sequence *sequence, int pid, const char *name);
uint64_t perfetto_track(struct sequence *sequence, uint64_t parent, const char *name);
uint64_t perfetto_byte_counter(struct sequence *sequence, uint64_t parent, const char *name);

void perfetto_count(struct sequence *sequence, uint64_t counter, uint64_t time_ns, uint64_t value);

/* One with neither a text nor a number is left out. */
struct event_argument {
    const char *name, *text;
    uint64_t number;
};

enum { MAX_EVENT_ARGUMENTS = 8 };

struct track_event {
    uint64_t track, start_ns, end_ns;
    const char *category, *name;
    uint32_t arrow_from, arrow_to; /* An arrow joins two events of a sequence. 0 is none. */
    struct event_argument arguments[MAX_EVENT_ARGUMENTS];
};

/* A track's events must come in order, and must not overlap. */
void perfetto_event(struct sequence *sequence, const struct track_event *event);
