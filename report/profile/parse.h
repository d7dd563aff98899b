/* Turns the bytes of a profile, which may be anything, into a process of a run. */
#pragma once

#include "profile/model.h"

/* Why these bytes cannot be the start of a profile of `file_bytes`, or NULL if they can. */
const char *profile_check_header(const struct profile_header *header, uint64_t file_bytes);

/* `header` has passed the check and is followed by its records. Returns NULL, or what is wrong. */
const char *profile_parse(struct run *run, const struct profile_header *header);
