/* Reads profiles from files and folders. Anything unreadable ends the command with its cause. */
#pragma once

#include "profile/model.h"

/* Merges files, and the profiles in folders. With no paths, the latest run. */
struct run *load_profiles(string_list paths);

/* The same, without the profiles in a folder that a later run has superseded: one that stamped the
 * folder, or one of the same command. A verdict must not rest on an earlier run. */
struct run *load_latest_profiles(string_list paths);

/* The profiles that one run left in a folder, which may be none. */
struct run *load_run(const char *folder, const char *run_name);

/* Notes in a folder with profiles that a new run begins. */
void load_stamp_folder(const char *path);
