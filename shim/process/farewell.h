/* The end-of-run report. Takes no lock and allocates nothing, since a signal handler may exit. */
#pragma once

/* Runs the reporter on this process's profile, or prints plain totals where that fails. */
void farewell_report(void);
