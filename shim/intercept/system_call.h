/* A program may end by syscall(SYS_exit_group), past every exit handler. Under a gate, that leads
 * to _exit() instead, so that the process is judged. */
#pragma once

#include "modules/modules.h"

/* Whether this is an import to stand in front of. */
bool system_call_watches(const struct module *module, const char *name);

/* Whether a slot that leads to `target` may lead to system_call(). Needs the lock. */
bool system_call_attach(void *target);

long system_call(long number, long a, long b, long c, long d, long e, long f);
