/* What `cudaspy report` shares with other commands. */
#pragma once

#include "cli/options.h"
#include "gate/gate.h"
#include "render/formats.h"

/* With the kernels of the run looked into. */
struct report *report_on(struct run *run, const struct options *options, const struct gate *gate);

/* To the file of -o, or else to standard output. */
void write_report(const struct options *options, renderer *render, const struct report *report);
