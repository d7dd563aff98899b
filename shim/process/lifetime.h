/* The shim's part in a process's start, forks and end. */
#pragma once

/* Does nothing after the first time. */
void lifetime_start(void);
