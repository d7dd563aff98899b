#include "load/layout.h"

#include <string.h>

#include "base/arena.h"

/* The sizes with which the header and each record began. Format 1 does not state them. */
enum { FIRST_HEADER_SIZE = offsetof(struct profile_header, size) };
enum { SECOND_HEADER_SIZE = FIRST_HEADER_SIZE + 3 * sizeof(uint32_t) };
static const uint16_t first_fixed_sizes[RECORD_TAG_COUNT] = {
    [RECORD_STRING] = 8,        [RECORD_MODULE] = 80,      [RECORD_STACK] = 16,
    [RECORD_PYTHON_STACK] = 16, [RECORD_COUNTS] = 24,      [RECORD_KERNEL] = 20,
    [RECORD_SITE] = 176,        [RECORD_DETAIL] = 1360,    [RECORD_CALLS] = 32,
    [RECORD_GPU_SAMPLES] = 32,  [RECORD_REGION] = 2056,    [RECORD_GRAPH] = 16,
    [RECORD_DEVICE] = 24,       [RECORD_SUBMISSIONS] = 32, [RECORD_ACTIVITIES] = 32,
    [RECORD_HOST_SAMPLES] = 32, [RECORD_CENSUSES] = 32,    [RECORD_PRODUCT] = 104,
    [RECORD_DEVICE_CODE] = 12,  [RECORD_SPACE] = 6336,     [RECORD_HOLDER] = 816,
    [RECORD_LEVELS] = 32,
};

static void clear_beyond(struct profile_header *header, size_t size) {
    if (size < sizeof *header)
        memset((char *)header + size, 0, sizeof *header - size);
}

const char *layout_upgrade_header(struct profile_header *header, uint64_t file_bytes) {
    if (file_bytes < sizeof header->magic ||
        memcmp(header->magic, PROFILE_MAGIC, sizeof header->magic) != 0)
        return "not a cudaspy profile";
    if (file_bytes < sizeof *header)
        return "the profile is cut short";
    if (!header->version || header->version > PROFILE_VERSION)
        return arena_format(
            "the profile has format version %u; this cudaspy reads up to version %d",
            header->version, PROFILE_VERSION);
    if (header->version == 1) {
        clear_beyond(header, FIRST_HEADER_SIZE);
        header->size = SECOND_HEADER_SIZE;
        header->features = FEATURE_SITES;
    }
    if (header->size < SECOND_HEADER_SIZE || header->size > header->used ||
        header->used > PROFILE_MAX_BYTES || header->used < record_size(sizeof *header) ||
        header->used % RECORD_ALIGNMENT || header->latest_index > 1)
        return "the profile's header is damaged";
    clear_beyond(header, header->size);
    if (header->required_features & ~(uint32_t)KNOWN_FEATURES)
        return "the profile needs a newer cudaspy to be read";
    return file_bytes < header->used ? "the profile is cut short" : NULL;
}

bool layout_knows(const struct record *record) {
    return record->tag && record->tag < RECORD_TAG_COUNT;
}

bool layout_read_record(const struct profile_header *header, const struct record *record,
                        union record_fields *fields, struct record_array *array) {
    size_t least = first_fixed_sizes[record->tag], wanted = record_fixed_size(record->tag);
    size_t fixed_size = header->version == 1 ? least : record->fixed_size;
    if (fixed_size < least || fixed_size < sizeof *record || fixed_size > record->size ||
        fixed_size % sizeof(uint32_t))
        return false;
    memset(fields, 0, wanted);
    memcpy(fields, record, fixed_size < wanted ? fixed_size : wanted);
    *array = (struct record_array){(const char *)record + fixed_size, record->size - fixed_size};
    return true;
}
