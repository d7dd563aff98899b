/* Finds the process that stands for a run under a bare preload. */
#pragma once

#include "common/runs.h"

/* A run is led by the earliest of a process's ancestors that was started with the shim, or else by
 * the process itself. */
bool run_is_led_here(void);

/* The name is the one that `cudaspy run` gave this process's run, or else made from its leader. */
struct run_identity run_identify(void);

/* False if the leader is sure to look for profiles where this process puts its own. Otherwise
 * `temporary`, a buffer of PATH_MAX bytes, becomes the leader's folder for temporary files. */
bool run_leader_looks_elsewhere(char *temporary);
