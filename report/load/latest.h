/* Tells the latest run in a folder that is used again from the earlier ones, on which no report
 * must rest. */
#pragma once

#include "load/listing.h"

/* Notes in a folder that a new run begins. A rank joins the latest run instead, if that is made of
 * other ranks only. `rank` is -1 outside a parallel job. */
void latest_begin_run(const char *folder, int rank);
void latest_end_run(const char *folder, int rank);

/* Without the profiles in a folder that a later run has superseded: one that stamped the folder, or
 * one of the same command line. A file that is named is always kept. */
profile_listing latest_among(profile_listing listing);
