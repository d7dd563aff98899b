#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/spill.h"

/* Under AddressSanitizer this is 1, so that every allocation has bounds of its own. */
#ifndef ARENA_BLOCK_BYTES
#define ARENA_BLOCK_BYTES (1 << 20)
#endif

enum { FIRST_ITEMS = 4 };

static struct block {
    struct block *previous;
    size_t used, size;
    _Alignas(max_align_t) char bytes[];
} * current;

static struct deferred {
    struct deferred *previous;
    void (*release)(void *);
    void *resource;
} * latest_deferred;

void *arena_allocate(size_t bytes) {
    bytes = (bytes + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
    if (!current || bytes > current->size - current->used) {
        size_t size = bytes > ARENA_BLOCK_BYTES ? bytes : ARENA_BLOCK_BYTES;
        struct block *block = spill_allocate(sizeof *block + size);
        if (!block && !(block = calloc(1, sizeof *block + size)))
            fail("out of memory");
        block->previous = current;
        block->size = size;
        current = block;
    }
    current->used += bytes;
    return current->bytes + current->used - bytes;
}

char *arena_copy(const char *text, size_t length) {
    return memcpy(arena_allocate(length + 1), text, length);
}

char *arena_string(const char *text) {
    return arena_copy(text, strlen(text));
}

char *arena_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        fail("out of memory");
    char *copy = arena_copy(text, (size_t)length);
    free(text);
    return copy;
}

void arena_defer(void (*release)(void *), void *resource) {
    struct deferred *added = NEW(struct deferred);
    *added = (struct deferred){latest_deferred, release, resource};
    latest_deferred = added;
}

struct arena_mark arena_mark(void) {
    return (struct arena_mark){current, current ? current->used : 0, latest_deferred};
}

void arena_release(struct arena_mark mark) {
    for (; latest_deferred != mark.deferred; latest_deferred = latest_deferred->previous)
        latest_deferred->release(latest_deferred->resource);
    while (current != mark.block) {
        struct block *previous = current->previous;
        if (!spill_release(current))
            free(current);
        current = previous;
    }
    if (current) {
        memset(current->bytes + mark.used, 0, current->used - mark.used);
        current->used = mark.used;
    }
}

/* A list is full whenever its count is a power of two. */
void *list_make_room(void *items, size_t count, size_t item_size) {
    if (count && (count < FIRST_ITEMS || count & (count - 1)))
        return items;
    void *grown = arena_allocate((count ? 2 * count : FIRST_ITEMS) * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

/* The long lists, of a ring's calls, mostly come in order. */
void list_sort(void *items, size_t count, size_t item_size,
               int (*compare)(const void *, const void *)) {
    const char *item = items;
    for (size_t i = 1; i < count; i++, item += item_size)
        if (compare(item, item + item_size) > 0) {
            qsort(items, count, item_size, compare);
            return;
        }
}
