/* Unwinds another thread's stack. */
#pragma once

#include "common/format.h"
#include "watch/snapshot.h"

/* Each returns its record, or 0. Beneath Python, it ends where the interpreter's loop begins. */
record_ref native_stack_of_snapshot(const struct snapshot *snapshot, bool is_beneath_python);
record_ref native_stack_of_blocked(struct registers registers, bool is_beneath_python);

/* In a forked child. */
void native_stacks_abandon(void);
