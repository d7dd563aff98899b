/* The sentences about the GPU's memory. */
#pragma once

#include "engine/memory_use.h"

/* For a run that has some. */
const char *phrase_memory(const struct memory_use *memory, const struct run *run);

/* What a device holds now. */
const char *phrase_memory_now(const struct space *space);
