/* Reads profiles from files and folders. Anything unreadable ends the command with its cause. */
#pragma once

#include "profile/model.h"

/* Merges files, and the profiles in folders. With no paths, the latest run. */
struct run *load_profiles(string_list paths);

/* The same, but where a folder holds a command's profiles from several runs in a row, only the last
 * run's. Counts that are to be compared must not add up over a reused folder. */
struct run *load_latest_profiles(string_list paths);

/* The profiles that one run left in a folder, which may be none. */
struct run *load_run(const char *folder, const char *run_name);
