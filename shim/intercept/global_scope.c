#include "intercept/global_scope.h"

#include "base/lock.h"
#include "env/libc.h"

static void *program;

void global_scope_prepare(void) {
    program = dlopen(NULL, RTLD_LAZY);
}

void *global_scope_search(struct reference reference) {
    dlsym_function *look_up = libc_functions()->libc_dlsym;
    void *found = reference.version ? dlvsym(program, reference.name, reference.version) : NULL;
    if (!found) {
        found = look_up(program, reference.name);
        lock_acquire();
        size_t owner = module_index(module_at((uintptr_t)found));
        if (reference.version && owner < module_count)
            found = scope_search_range(owner, owner + 1, reference);
        lock_release();
    }
    dlerror();
    return found;
}
