/* The state of reading one profile, which the readers of its kinds of record share. */
#pragma once

#include "load/layout.h"
#include "profile/model.h"

/* Eleven days, and as many calls. They keep sums far from overflowing. */
#define PARSER_MAX_NS 1e15
#define PARSER_MAX_CALLS UINT64_C(1000000000000000)

/* Three years. A moment is never summed, so it may lie further out. */
#define PARSER_MAX_MOMENT_NS 1e17

struct chunk {
    struct chunk_record record;
    const char *entries;
};

static inline void chunk_read(const struct chunk *chunk, size_t index, void *entry, size_t bytes) {
    memcpy(entry, chunk->entries + index * chunk->record.entry_size, bytes);
}

struct parser {
    struct run *run;
    const struct profile_header *header;
    const char *bytes;
    struct process *process;
    double ns_per_tick;
    LIST(const struct api *) apis;
    struct index sites, thread_numbers;
    LIST(struct chunk) chunks;
    LIST(const struct region_record *) regions; /* in the order of the process's */
    void **parsed;                              /* what each record has become, by its offset */
    uint32_t products;
    bool is_damaged;
};

/* Notes damage unless the condition holds, and returns the condition. */
static inline bool parser_require(struct parser *parser, bool condition) {
    parser->is_damaged |= !condition;
    return condition;
}

static inline const struct record *parser_record(const struct parser *parser, record_ref ref) {
    return (const struct record *)(parser->bytes + ref);
}

/* What an earlier record of this kind has become. NULL for no record. */
void *parser_follow(struct parser *parser, record_ref ref, enum record_tag tag);

/* The same for a reference in a ring, which a running process may have written after the rest of
 * its profile had been read. */
static inline void *parser_find(const struct parser *parser, record_ref ref, enum record_tag tag) {
    bool is_known = ref < parser->header->used && ref % RECORD_ALIGNMENT == 0 &&
                    parser->parsed[ref / RECORD_ALIGNMENT] &&
                    parser_record(parser, ref)->tag == tag;
    return is_known ? parser->parsed[ref / RECORD_ALIGNMENT] : NULL;
}

/* The same, for a stack of either language. */
const struct stack *parser_stack(struct parser *parser, record_ref ref);

/* Empty for no record. */
const char *parser_text(struct parser *parser, record_ref ref);

uint64_t parser_ns(const struct parser *parser, double ticks);
uint64_t parser_moment_ns(const struct parser *parser, double ticks);

/* Each returns what the record has become, or NULL if it is damaged. */
void *parse_module(struct parser *parser, const struct module_record *record);
void *parse_stack(struct parser *parser, const struct stack_record *record,
                  struct record_array array);
void *parse_python_stack(struct parser *parser, const struct python_stack_record *record,
                         struct record_array array);
void *parse_kernel(struct parser *parser, const struct kernel_record *record);
void *parse_graph(struct parser *parser, const struct graph_record *record,
                  struct record_array array);
void *parse_device_code(struct parser *parser, const struct device_code_record *record,
                        struct record_array array);
void *parse_product(struct parser *parser, const struct product_record *record);
void *parse_space(struct parser *parser, const struct space_record *record);
void *parse_holder(struct parser *parser, const struct holder_record *record);
void *parse_site(struct parser *parser, const struct site_record *record);
void *parse_detail(struct parser *parser, const struct detail_record *record);
void *parse_chunk(struct parser *parser, const struct chunk_record *record,
                  struct record_array array);
void *parse_region(struct parser *parser, const struct region_record *record,
                   struct record_array name);

/* Once all records have been read, since the entries of a ring may refer to any. */
void parse_rings(struct parser *parser);
void parse_activities(struct parser *parser);   /* after the calls */
void parse_host_samples(struct parser *parser); /* likewise */
void parse_memory_finish(struct parser *parser);
void parse_regions_finish(struct parser *parser);
