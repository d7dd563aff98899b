/* Strings for people to read. All results live in the arena. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* Each takes a list that ends with NULL. */
bool starts_with_any(const char *text, const char *const prefixes[]);
bool contains_any(const char *text, const char *const parts[]);
bool equals_any(const char *text, const char *const others[]);

const char *text_count(uint64_t count);                        /* 12,345 */
const char *text_amount(uint64_t count, const char *singular); /* 1 call, 2 calls */
const char *text_duration(uint64_t ns);                        /* 1.33 ms */
const char *text_bytes(uint64_t bytes);                        /* 64 MiB */
const char *text_flops(double flops);                          /* 2.11 TFLOP */
const char *text_share(double share);                          /* 94%, 0.3% */

/* Appends to a list in prose. `list` may be NULL. */
const char *text_join(const char *list, const char *separator, const char *item);

/* The part of a path before its base name, with the last slash. */
const char *text_folder(const char *path);

/* Valid UTF-8 in which nothing can steer a terminal or break a line. */
const char *text_printable(const char *text);

/* In the columns that UTF-8 takes on a terminal. */
size_t text_width(const char *text);

/* How many of its bytes fit in so many columns. */
size_t text_fitting_size(const char *text, size_t width);
const char *text_shorten(const char *text, size_t width);

/* For text that is stored, and so must not depend on the C library's tables. */
const char *text_shorten_characters(const char *text, size_t count);

/* How many edits turn one word into the other, letter case aside. */
size_t text_distance(const char *left, const char *right);
