/* Reads one profile's bytes from an open file, a pipe included. */
#pragma once

#include "load/since.h"

/* Each returns NULL, or why the file cannot be read. The caller frees the bytes. */
const char *profile_file_read(struct profile_bytes *profile, int file);

/* Of a process that may still be writing: keeps only the entries of the rings that are whole. */
const char *profile_file_read_steadily(struct profile_bytes *profile, int file);

/* Only the header. */
const char *profile_file_header(struct profile_header *header, int file);

/* One of the header's strings; empty if it cannot be read. */
const char *profile_file_text(int file, record_ref ref);
