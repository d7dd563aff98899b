/* The end-of-run report. Takes no lock and allocates nothing, since a signal handler may exit. */
#pragma once

/* Finishes this process's profile and runs the reporter on it, or prints plain totals where that
 * fails. With a gate, the leader of a run adds the profiles that nobody has judged, and answers for
 * the verdicts of the others. `status` is the host's. Returns the gate's: 0 if it passed or is off.
 */
int exit_report(int status);
