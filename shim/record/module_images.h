/* Tells one module image from another. An image carries no length beside it: it is a fat binary, a
 * cubin, or PTX text. */
#pragma once

#include <stdint.h>

/* Of an image that the driver has accepted. 0 for one that is too large to read. */
uint64_t module_image_hash(const char *image);

struct module_image {
    const char *bytes;
    uint64_t size;
};

/* Likewise. Of a very long text, it gives only the start. */
struct module_image module_image_at(const char *image);
