#include "load/listing.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "common/runs.h"

static void note_profile(int folder, const char *name, void *names) {
    (void)folder;
    if (runs_is_profile_name(name))
        LIST_ADD(*(string_list *)names, arena_string(name));
}

static int alphabetically(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

profile_listing listing_of(string_list paths) {
    profile_listing listing = {0};
    FOR_EACH (path, paths) {
        int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0) {
            LIST_ADD(listing, (struct listed_profile){path, true});
            continue;
        }
        string_list names = {0};
        folder_visit(folder, note_profile, &names);
        close(folder);
        LIST_SORT(names, alphabetically);
        FOR_EACH (name, names)
            LIST_ADD(listing, (struct listed_profile){arena_format("%s/%s", path, name), false});
    }
    return listing;
}
