/* What the test programs share. A comment such as "site: x" marks a line that a test looks for. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standin.h"

/* Programs built for CUDA 12 use the other name. */
#ifndef GET_PROPERTIES
#define GET_PROPERTIES cudaGetDeviceProperties
#endif

#define NOINLINE __attribute__((noinline))

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            exit(99);                                                                              \
        }                                                                                          \
    } while (0)

/* Large enough for any version's cudaDeviceProp. */
typedef struct {
    long words[256];
} properties_buffer;

static inline void ask_cheaply(int times) {
    for (int i = 0, value; i < times; i++)
        cudaDeviceGetAttribute(&value, MULTIPROCESSOR_COUNT, 0);
}

static inline void print_memory(void) {
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status);
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strstr(line, "VmSize") || strstr(line, "RssAnon"))
            fputs(line, stderr);
    fputs("\n", stderr);
    fclose(status);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

/* The list ends with an empty entry. */
static inline int run_scenario(const struct scenario *scenarios, const char *name) {
    while (scenarios->name && strcmp(scenarios->name, name) != 0)
        scenarios++;
    REQUIRE(scenarios->name);
    scenarios->run();
    return 0;
}
