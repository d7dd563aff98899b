#include "common/job.h"

#include <stdlib.h>

#include "common/hash.h"

/* -1 for anything but a number. */
static int number_in(const char *text) {
    char *end;
    long value = text && *text ? strtol(text, &end, 10) : -1;
    return value >= 0 && value <= INT32_MAX && !*end ? (int)value : -1;
}

struct job_place job_place_of(char *(*variable)(const char *name)) {
    /* Launchers nest, so the innermost comes first: torchrun may run under mpirun or Slurm. */
    static const char *const launchers[][2] = {{"RANK", "WORLD_SIZE"},
                                               {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                                               {"PMI_RANK", "PMI_SIZE"},
                                               {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                               {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    static const char *const job_names[] = {"TORCHELASTIC_RUN_ID", "MASTER_PORT", "PMIX_NAMESPACE",
                                            "SLURM_JOB_ID", "SLURM_STEP_ID"};
    struct job_place place = {.rank = -1};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers && place.rank < 0; i++) {
        place.rank = number_in(variable(launchers[i][0]));
        int count = number_in(variable(launchers[i][1]));
        place.rank_count = place.rank >= 0 && count > place.rank ? (uint32_t)count : 0;
    }
    uint64_t job = place.rank_count;
    for (size_t i = 0; i < sizeof job_names / sizeof *job_names; i++) {
        const char *name = variable(job_names[i]);
        job = hash_text(job, name ? name : "");
    }
    place.job = (uint32_t)job;
    return place;
}
