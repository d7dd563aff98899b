/* Says which card each device of the process is. */
#pragma once

/* After a call that has given work to the calling thread's device. */
void devices_note_current(void);

/* Adds its clocks, once. The driver takes most of a millisecond to give them. */
void devices_note_clocks(void);

/* In a forked child. */
void devices_abandon(void);
