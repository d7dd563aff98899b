/* Writes the wire format of Protocol Buffers. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* All zeroes is empty. The bytes are in the arena. */
struct protobuf {
    uint8_t *bytes;
    size_t size, capacity;
};

void protobuf_number(struct protobuf *buffer, unsigned field, uint64_t value);
void protobuf_fixed64(struct protobuf *buffer, unsigned field, uint64_t value);
void protobuf_text(struct protobuf *buffer, unsigned field, const char *text);

/* The fields between these two make a nested message. The first returns what the second takes. */
size_t protobuf_begin(struct protobuf *buffer, unsigned field);
void protobuf_end(struct protobuf *buffer, size_t start);

/* Leaves the buffer empty. */
void protobuf_flush(struct protobuf *buffer, FILE *file);
