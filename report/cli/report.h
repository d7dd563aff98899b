/* What `cudaspy report` shares with other commands. */
#pragma once

#include "cli/options.h"
#include "render/render.h"

/* To the file of -o, or else to standard output. */
void write_report(const struct options *options, renderer *render, const struct report *report);
