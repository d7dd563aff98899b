/* The loader's global scope, as a late shim must search it. RTLD_NEXT covers only the dependencies
 * of a library that dlopen has loaded. */
#pragma once

#include "modules/scope.h"

void global_scope_prepare(void);

/* The first definition, or NULL. It clears dlerror(). A caller that holds the
 * lock must hold the loader's too. */
void *global_scope_search(struct reference reference);
