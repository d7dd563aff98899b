/* Counts who else wants the cores: the process's other threads, and those of its descendants. */
#pragma once

/* Adds an entry for the time since the previous census, if there was one. */
void census_take(void);

/* In a forked child. */
void census_abandon(void);
