/* Shows the host its own action and mask for SIGBUS, while the guard stands in their place. Every
 * other signal goes straight to libc. */
#pragma once

/* Finds libc's functions, since a signal handler may be the first to call one. */
void signal_exports_prepare(void);
