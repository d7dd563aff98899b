/* Takes an earlier copy of a profile away from it. Records never move, so the two line up. */
#pragma once

#include "profile/model.h"

/* A profile as it was read, with its header upgraded. */
struct profile_bytes {
    struct profile_header header;
    char *bytes;
};

/* Makes `now` a profile that starts where `earlier` ends. Returns NULL, or why it cannot. */
const char *since_subtract(struct profile_bytes *now, const struct profile_bytes *earlier);
