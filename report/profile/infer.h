/* Names cudaGetDeviceProperties where its runtime is stripped and only the driver calls show.
 *
 * Before CUDA 13, each such call asks the driver for five attributes, from five places in one
 * function. Those five sites become one, marked as inferred.
 */
#pragma once

#include "profile/model.h"

void infer_property_queries(struct run *run, struct process *process);
