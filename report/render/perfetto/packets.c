#include "render/perfetto/packets.h"

/* The numbers of the fields, from Perfetto's perfetto_trace.proto. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_TEXTS = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
};
enum { TRACK_ID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_PARENT = 5, TRACK_COUNTER = 8 };
enum { COUNTER_UNIT = 3 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_ARGUMENT = 4,
    EVENT_TYPE = 9,
    EVENT_NAME = 10,
    EVENT_TRACK = 11,
    EVENT_COUNTER_VALUE = 30,
    EVENT_FLOW = 47,
    EVENT_FLOW_END = 48,
};
enum { ARGUMENT_NAME = 1, ARGUMENT_NUMBER = 3, ARGUMENT_TEXT = 17 };
enum { TEXT_NUMBER = 1, TEXT_VALUE = 2 };
enum text_table { CATEGORIES = 1, EVENT_NAMES = 2, ARGUMENT_NAMES = 3, ARGUMENT_TEXTS = 29 };

/* And the values of some of them. */
enum { UNIT_BYTES = 3 };
enum sequence_flag { TEXTS_BEGIN = 1, NEEDS_TEXTS = 2 };
enum event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER };

/* A packet holds one message. */
struct packet {
    struct protobuf *buffer;
    size_t start, message_start;
};

static struct packet begin_packet(const struct sequence *sequence, struct protobuf *buffer,
                                  unsigned message, enum sequence_flag flag, uint64_t time_ns) {
    size_t start = protobuf_begin(buffer, TRACE_PACKET);
    if (message == PACKET_EVENT)
        protobuf_number(buffer, PACKET_TIMESTAMP, time_ns);
    protobuf_number(buffer, PACKET_SEQUENCE, sequence->id);
    protobuf_number(buffer, PACKET_FLAGS, flag);
    return (struct packet){buffer, start, protobuf_begin(buffer, message)};
}

static void write_packet(const struct sequence *sequence, struct packet packet) {
    protobuf_end(packet.buffer, packet.message_start);
    protobuf_end(packet.buffer, packet.start);
    protobuf_flush(packet.buffer, sequence->file);
}

/* A new text is written at once, and so precedes the packet that needs it. */
static uint64_t text_number(struct sequence *sequence, enum text_table table, const char *text) {
    uint64_t *number = index_number(&sequence->text_numbers, hash_text(hash_mix(0, table), text));
    if (*number)
        return *number;
    *number = sequence->text_numbers.map.count;
    struct packet packet =
        begin_packet(sequence, &sequence->text_packet, PACKET_TEXTS, NEEDS_TEXTS, 0);
    size_t entry = protobuf_begin(packet.buffer, table);
    protobuf_number(packet.buffer, TEXT_NUMBER, *number);
    protobuf_text(packet.buffer, TEXT_VALUE, text);
    protobuf_end(packet.buffer, entry);
    write_packet(sequence, packet);
    return *number;
}

/* The ids of tracks and of arrows hold for the whole trace. */
static uint64_t unique_id(const struct sequence *sequence, uint32_t number) {
    return (uint64_t)sequence->id << 32 | number;
}

uint64_t perfetto_process(struct sequence *sequence, int pid, const char *name) {
    struct packet packet = begin_packet(sequence, &sequence->packet, PACKET_TRACK, TEXTS_BEGIN, 0);
    uint64_t id = unique_id(sequence, ++sequence->track_count);
    protobuf_number(packet.buffer, TRACK_ID, id);
    size_t process = protobuf_begin(packet.buffer, TRACK_PROCESS);
    protobuf_number(packet.buffer, PROCESS_PID, (uint64_t)pid);
    protobuf_text(packet.buffer, PROCESS_NAME, name);
    protobuf_end(packet.buffer, process);
    write_packet(sequence, packet);
    return id;
}

static uint64_t add_track(struct sequence *sequence, uint64_t parent, const char *name,
                          bool counts_bytes) {
    struct packet packet = begin_packet(sequence, &sequence->packet, PACKET_TRACK, NEEDS_TEXTS, 0);
    uint64_t id = unique_id(sequence, ++sequence->track_count);
    protobuf_number(packet.buffer, TRACK_ID, id);
    protobuf_number(packet.buffer, TRACK_PARENT, parent);
    protobuf_text(packet.buffer, TRACK_NAME, name);
    if (counts_bytes) {
        size_t counter = protobuf_begin(packet.buffer, TRACK_COUNTER);
        protobuf_number(packet.buffer, COUNTER_UNIT, UNIT_BYTES);
        protobuf_end(packet.buffer, counter);
    }
    write_packet(sequence, packet);
    return id;
}

uint64_t perfetto_track(struct sequence *sequence, uint64_t parent, const char *name) {
    return add_track(sequence, parent, name, false);
}

uint64_t perfetto_byte_counter(struct sequence *sequence, uint64_t parent, const char *name) {
    return add_track(sequence, parent, name, true);
}

static void add_argument(struct sequence *sequence, struct event_argument argument) {
    struct protobuf *buffer = &sequence->packet;
    if (!argument.text && !argument.number)
        return;
    size_t start = protobuf_begin(buffer, EVENT_ARGUMENT);
    protobuf_number(buffer, ARGUMENT_NAME, text_number(sequence, ARGUMENT_NAMES, argument.name));
    if (argument.text)
        protobuf_number(buffer, ARGUMENT_TEXT,
                        text_number(sequence, ARGUMENT_TEXTS, argument.text));
    else
        protobuf_number(buffer, ARGUMENT_NUMBER, argument.number);
    protobuf_end(buffer, start);
}

static struct packet begin_event(struct sequence *sequence, uint64_t track, enum event_type type,
                                 uint64_t time_ns) {
    struct packet packet =
        begin_packet(sequence, &sequence->packet, PACKET_EVENT, NEEDS_TEXTS, time_ns);
    protobuf_number(packet.buffer, EVENT_TYPE, type);
    protobuf_number(packet.buffer, EVENT_TRACK, track);
    return packet;
}

void perfetto_event(struct sequence *sequence, const struct track_event *event) {
    struct protobuf *buffer = &sequence->packet;
    enum event_type type = event->end_ns > event->start_ns ? SLICE_BEGIN : INSTANT;
    struct packet packet = begin_event(sequence, event->track, type, event->start_ns);
    protobuf_number(buffer, EVENT_CATEGORY, text_number(sequence, CATEGORIES, event->category));
    protobuf_number(buffer, EVENT_NAME, text_number(sequence, EVENT_NAMES, event->name));
    for (size_t i = 0; i < MAX_EVENT_ARGUMENTS; i++)
        add_argument(sequence, event->arguments[i]);
    if (event->arrow_from)
        protobuf_fixed64(buffer, EVENT_FLOW, unique_id(sequence, event->arrow_from));
    if (event->arrow_to)
        protobuf_fixed64(buffer, EVENT_FLOW_END, unique_id(sequence, event->arrow_to));
    write_packet(sequence, packet);
    if (type == SLICE_BEGIN)
        write_packet(sequence, begin_event(sequence, event->track, SLICE_END, event->end_ns));
}

void perfetto_count(struct sequence *sequence, uint64_t counter, uint64_t time_ns, uint64_t value) {
    struct packet packet = begin_event(sequence, counter, COUNTER, time_ns);
    protobuf_number(packet.buffer, EVENT_COUNTER_VALUE, value);
    write_packet(sequence, packet);
}
