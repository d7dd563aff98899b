/* The sentences about inspected kernels that the formats share. */
#pragma once

#include "analysis/report.h"

/* For a report of files: "app", or "app and 2 more files". */
const char *phrase_inspected_files(const struct inspection *inspection);

/* "12 kernels were inspected, 10 of them with PTX" */
const char *phrase_inspected_kernels(const struct inspection *inspection);

/* Which kernel a finding is in, and in a run how much of the GPU's time that holds. */
const char *phrase_kernel_use(const struct finding *finding);
const char *phrase_brief_kernel_use(const struct finding *finding);
