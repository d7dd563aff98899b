/* Who this process is, and where its profile goes. Both functions need the lock. */
#pragma once

#include <stdbool.h>

#include "format.h"

/* Makes the folder, and a name that no other process image on any host has. On failure `path`
 * holds the folder that is to blame. */
bool identity_profile_path(char *path);

/* Fills in a new profile's header. */
void identity_describe(struct profile_header *header);
