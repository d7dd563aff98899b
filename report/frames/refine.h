/* Some of the user's lines say too little, which shows only in all the stacks that reach them. One
 * that merely launches for its callers gives way to those. One that runs a library's whole training
 * loop is divided by the phases of that. */
#pragma once

#include "frames/trace.h"

/* Call this once. It changes the traces of these sites. */
void traces_refine(struct symbolizer *symbolizer, site_list sites);
