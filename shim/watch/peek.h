/* How the watcher looks at its process without disturbing it. All else in this folder, unless it
 * says otherwise, runs on the watcher's thread alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the watcher has a table of descriptors of its own. In the host's, it would take numbers
 * that the host counts on, or have its own closed. */
extern bool peek_may_open;

void peek_begin(void);

/* Fails where the memory is gone. */
bool peek(void *copy, uintptr_t address, size_t bytes);

/* The same for a few bytes, by way of recent blocks. Those last until peek_afresh(). */
bool peek_near(void *copy, uintptr_t address, size_t bytes);
void peek_afresh(void);

/* 0 if it cannot be read. */
uintptr_t peek_word(uintptr_t address);

/* Notes a blind spot, or other enum host_flag, in the profile. For any thread. */
void host_flag(uint32_t flags);
