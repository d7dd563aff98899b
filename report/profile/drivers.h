/* XLA makes some of JAX's calls on threads of its own, which have no Python frames. */
#pragma once

#include "profile/model.h"

bool module_is_of_jax(const char *path);

/* Gives each such site a stack of its own, with a `driver`. */
void drivers_find(struct process *process);
