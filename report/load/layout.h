/* Brings the header and the records of a profile, from an older or a newer cudaspy, into the layout
 * of this one's structs. */
#pragma once

#include <stdbool.h>

#include "common/format.h"

/* Takes the first bytes of a file of `file_bytes`. Returns NULL, or why it cannot be read. */
const char *layout_upgrade_header(struct profile_header *header, uint64_t file_bytes);

/* Room for the fixed part of any record. */
union record_fields {
    struct record head;
    struct module_record module;
    struct stack_record stack;
    struct python_stack_record python_stack;
    struct counts_record counts;
    struct kernel_record kernel;
    struct site_record site;
    struct detail_record detail;
    struct chunk_record chunk;
    struct region_record region;
    struct graph_record graph;
    struct device_record device;
    struct product_record product;
    struct device_code_record device_code;
    struct space_record space;
    struct holder_record holder;
};

/* What follows a record's fixed part, with the padding. */
struct record_array {
    const void *items;
    size_t bytes;
};

bool layout_knows(const struct record *record);

/* Copies the fields of a record of a known kind. False if its sizes make no sense. */
bool layout_read_record(const struct profile_header *header, const struct record *record,
                        union record_fields *fields, struct record_array *array);
