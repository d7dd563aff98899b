#include "render/protobuf.h"

#include <endian.h>
#include <string.h>

#include "base/arena.h"

enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_SIZED };

static void insert(struct protobuf *buffer, size_t at, const void *bytes, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->size + size);
        uint8_t *grown = arena_allocate(buffer->capacity);
        buffer->bytes = buffer->bytes ? memcpy(grown, buffer->bytes, buffer->size) : grown;
    }
    memmove(buffer->bytes + at + size, buffer->bytes + at, buffer->size - at);
    memcpy(buffer->bytes + at, bytes, size);
    buffer->size += size;
}

/* Seven bits to a byte, lowest first. The eighth says that more follow. */
static void insert_varint(struct protobuf *buffer, size_t at, uint64_t value) {
    uint8_t bytes[10];
    size_t size = 0;
    for (; value > 0x7f; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    insert(buffer, at, bytes, size);
}

static void add_tag(struct protobuf *buffer, unsigned field, enum wire_type type) {
    insert_varint(buffer, buffer->size, field << 3 | type);
}

void protobuf_number(struct protobuf *buffer, unsigned field, uint64_t value) {
    add_tag(buffer, field, WIRE_VARINT);
    insert_varint(buffer, buffer->size, value);
}

void protobuf_fixed64(struct protobuf *buffer, unsigned field, uint64_t value) {
    add_tag(buffer, field, WIRE_FIXED64);
    insert(buffer, buffer->size, &(uint64_t){htole64(value)}, sizeof value);
}

void protobuf_text(struct protobuf *buffer, unsigned field, const char *text) {
    size_t start = protobuf_begin(buffer, field);
    insert(buffer, start, text, strlen(text));
    protobuf_end(buffer, start);
}

size_t protobuf_begin(struct protobuf *buffer, unsigned field) {
    add_tag(buffer, field, WIRE_SIZED);
    return buffer->size;
}

void protobuf_end(struct protobuf *buffer, size_t start) {
    insert_varint(buffer, start, buffer->size - start);
}

void protobuf_flush(struct protobuf *buffer, FILE *file) {
    fwrite(buffer->bytes, 1, buffer->size, file);
    buffer->size = 0;
}
