/* The functions of NVIDIA's libraries that the shim calls, to ask about a call that it has seen. */
#pragma once

#include <stdint.h>

enum getter {
    GET_MATH_MODE,
    GET_PRODUCT_ATTRIBUTE,
    GET_LAYOUT_ATTRIBUTE,
    GET_PTX_SIZE,
    GET_PTX,
    GETTER_COUNT
};

struct getters {
    void *functions[GETTER_COUNT]; /* NULL for one that the module lacks */
};

/* For a function in a module's own table of symbols, since a static library exports nothing. */
void getters_consider(struct getters *getters, const char *name, void *function);

/* Those from the copy of the library that holds this function, whose handles no other copy could
 * read. They last as long as that module. NULL if it is in none. Needs the lock. */
const struct getters *getters_beside(const void *function);
