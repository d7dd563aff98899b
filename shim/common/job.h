/* A process's place in a parallel job, as its launcher's variables give it. */
#pragma once

#include <stdint.h>

struct job_place {
    int rank;            /* -1 outside a job */
    uint32_t rank_count; /* 0 if unknown */
    uint32_t job;        /* equal for the ranks of one job, and mostly not for those of another */
};

/* `variable` works as getenv() does. */
struct job_place job_place_of(char *(*variable)(const char *name));
