/* Merges profiles into a run. One that is damaged is left out, and named in the run. If a named
 * file cannot be opened, or no profile can be read, the command ends with the cause. */
#pragma once

#include "profile/model.h"

/* The files, and the latest run in each folder; see load/latest.h. With no paths, the user's most
 * recent run. `recent_ns` is 0 for the whole run; for a process that is running, it counts back
 * from now. */
struct run *load_profiles(string_list paths, uint64_t recent_ns);

/* Only what one process did after `snapshot`, an earlier copy of its profile. */
struct run *load_profiles_since(string_list paths, const char *snapshot);

/* An open profile that a process of this host is writing, up to now. */
struct run *load_running(const char *path, int file);

/* The profiles that one run left in a folder. It may have none that can be read. */
struct run *load_run(const char *folder, const char *run_name);
