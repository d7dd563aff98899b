/* Turns the paths that a user names into the profiles to read. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

struct listed_profile {
    const char *path;
    bool is_named; /* itself, and not only its folder */
};

typedef LIST(struct listed_profile) profile_listing;

/* The files, and the profiles in the folders in alphabetical order, lost ones included. */
profile_listing listing_of(string_list paths);
