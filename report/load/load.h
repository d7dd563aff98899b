/* Reads profiles from files and folders. Anything unreadable ends the command with its cause. */
#pragma once

#include "profile/model.h"

/* Merges files, and the profiles in folders. With no paths, the user's most recent run. */
struct run *load_profiles(string_list paths);

/* Only `paths`, and without the profiles whose paths are in `left_out`, by hash_text(0, path). */
struct run *load_profiles_except(string_list paths, struct index left_out);

/* Only what one process did after `snapshot`, an earlier copy of its profile. */
struct run *load_profiles_since(string_list paths, const char *snapshot);

/* As load_profiles(), but only the last `ns`: up to now for a process that is running. */
struct run *load_profiles_recent(string_list paths, uint64_t ns);

/* An open profile that a process of this host is writing, up to now. */
struct run *load_running(const char *path, int file);

/* The profiles that one run left in a folder, which may be none. */
struct run *load_run(const char *folder, const char *run_name);

/* The names of the profiles in an open folder, lost ones included, in alphabetical order. */
string_list load_names_in(int folder);
