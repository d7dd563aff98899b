/* Inspects all kernels of some files. */
#pragma once

#include "engine/inspection.h"

/* By its first bytes or its name: an executable, a library, an object, a cubin, a fatbin or PTX. */
bool inspect_takes_file(const char *path);

/* Ends the command if a file is unreadable or damaged, or needs cuobjdump and there is none. */
struct inspection *inspect_files(string_list paths);

/* Counts a file's kernels, and notes what could not be seen of them. */
void inspect_note_coverage(struct inspection *inspection, const char *path,
                           device_function_list kernels);
