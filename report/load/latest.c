#include "load/latest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/index.h"
#include "base/text.h"
#include "common/command_line.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/nanoseconds.h"
#include "load/profile_file.h"

/* Holds the time at which the folder's latest run began, and then RANKS_WORD if it is made of ranks
 * that each have their own `cudaspy run`. Each rank notes when it last ran in a file of its own, so
 * that ranks on many hosts need no lock. */
#define STAMP_NAME ".latest-run"
#define RANKS_WORD " ranks"

struct stamp {
    uint64_t unix_ns; /* 0 if there is no stamp */
    bool has_ranks;
};

static struct stamp read_stamp(const char *path) {
    char text[64];
    file_read_start(path, text, sizeof text);
    return (struct stamp){strtoull(text, NULL, 10), strstr(text, RANKS_WORD)};
}

static void write_stamp(const char *path, struct stamp stamp) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file >= 0) {
        dprintf(file, "%" PRIu64 "%s\n", stamp.unix_ns, stamp.has_ranks ? RANKS_WORD : "");
        close(file);
    }
}

static const char *rank_stamp_path(const char *folder, int rank) {
    return arena_format("%s/" STAMP_NAME "-rank-%d", folder, rank);
}

void latest_begin_run(const char *folder, int rank) {
    const char *path = arena_format("%s/" STAMP_NAME, folder);
    struct stamp now = {clock_ns(CLOCK_REALTIME), rank >= 0}, latest = read_stamp(path);
    if (rank < 0) {
        if (latest.has_ranks || listing_of((string_list){&folder, 1}).count)
            write_stamp(path, now);
        return;
    }
    const char *rank_path = rank_stamp_path(folder, rank);
    bool joins_latest = latest.has_ranks && read_stamp(rank_path).unix_ns < latest.unix_ns;
    if (!joins_latest)
        write_stamp(path, now);
    write_stamp(rank_path, now);
}

/* Ranks that start together may each stamp the folder, some of them after this one began. */
void latest_end_run(const char *folder, int rank) {
    if (rank >= 0)
        write_stamp(rank_stamp_path(folder, rank), (struct stamp){clock_ns(CLOCK_REALTIME), true});
}

/* What a profile's header says. Of one that cannot be read, only the end is known. */
struct outline {
    uint64_t start_unix_ns, end_unix_ns;
    uint64_t role; /* equal for the same command line in the same folder; 0 if unknown */
    uint64_t run;
    uint32_t rank, rank_count; /* The count is 0 if unknown. */
};

static uint64_t role_of(const struct profile_header *header, int file, const char *folder) {
    uint32_t digest =
        header->features & FEATURE_SHORT_COMMAND
            ? header->command_digest
            : command_line_digest(profile_file_text(file, header->command), *folder ? folder : ".");
    return hash_text(digest, folder);
}

static struct outline outline_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct outline){.end_unix_ns = UINT64_MAX};
    struct outline outline = {.end_unix_ns = timespec_ns(status.st_mtim)};
    struct profile_header header;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && !profile_file_header(&header, file))
        outline = (struct outline){
            header.start_unix_ns,
            header.start_unix_ns + header.latest[header.latest_index].monotonic_ns -
                header.start.monotonic_ns,
            role_of(&header, file, text_folder(path)),
            hash_text(0, profile_file_text(file, header.run)),
            header.rank < 0 ? 0 : (uint32_t)header.rank, /* as a scheduler calls one alone */
            header.rank_count};
    close(file);
    return outline;
}

static bool is_superseded(const char *path, const struct outline *own, const struct outline *last) {
    const char *stamp_path = arena_format("%s" STAMP_NAME, text_folder(path));
    struct stat stamp;
    if (!own->role) /* The times of files come from another clock. */
        return stat(stamp_path, &stamp) == 0 && own->end_unix_ns < timespec_ns(stamp.st_mtim);
    return (last->run != own->run && own->end_unix_ns < last->start_unix_ns) ||
           own->end_unix_ns < read_stamp(stamp_path).unix_ns;
}

static void note(struct index *lasts, uint64_t key, struct outline *own) {
    const struct outline *last = index_get(lasts, key);
    if (!last || own->start_unix_ns >= last->start_unix_ns)
        index_put(lasts, key, own);
}

/* The last of its rank; or of any, if that one's job is too small to have this rank. */
static const struct outline *successor_of(const struct index *lasts, const struct outline *own) {
    const struct outline *last = index_get(lasts, own->role);
    return last->rank_count && own->rank >= last->rank_count
               ? last
               : index_get(lasts, hash_mix(own->role, own->rank));
}

profile_listing latest_among(profile_listing listing) {
    struct outline *outlines = NEW_ARRAY(struct outline, listing.count);
    struct index lasts = {0};
    FOR_EACH (listed, listing) {
        struct outline *own = &outlines[listed_index];
        *own = outline_of(listed.path);
        note(&lasts, own->role, own);
        note(&lasts, hash_mix(own->role, own->rank), own);
    }
    profile_listing kept = {0};
    FOR_EACH (listed, listing) {
        const struct outline *own = &outlines[listed_index];
        if (listed.is_named || !is_superseded(listed.path, own, successor_of(&lasts, own)))
            LIST_ADD(kept, listed);
    }
    return kept;
}
