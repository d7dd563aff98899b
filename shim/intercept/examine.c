#include "intercept/examine.h"

#include "base/lock.h"
#include "intercept/imports.h"
#include "intercept/patch.h"
#include "modules/scope.h"
#include "python/python.h"

static void examine(struct module *module, struct module *root) {
    module->is_examined = true;
    if (module->flags & MODULE_SHIM)
        return;
    imports_rebind(module, root);
    patch_module(module);
    if (module->flags & MODULE_PYTHON)
        python_attach(module);
}

static size_t first_unexamined(void) {
    size_t index = module_count;
    while (index && !modules[index - 1]->is_examined)
        index--;
    return index;
}

void examine_starting_module(uintptr_t address) {
    lock_acquire();
    modules_sync();
    struct module *module = module_at(address);
    if (module && module->is_started && !module->is_initial) {
        modules_renew(module);
        module = module_at(address);
    }
    /* An examined module says nothing about later ones, which another thread may be relocating. */
    if (module && !module->is_examined) {
        struct module *root =
            module->is_initial ? modules[0] : scope_root(module, first_unexamined());
        size_t end = module->is_initial ? scope_initial_count() : module_count;
        for (size_t i = module_index(root); i < end; i++)
            if (!modules[i]->is_examined)
                examine(modules[i], root);
    }
    if (module)
        module->is_started = true;
    lock_release();
}

void examine_flag_missed(void) {
    if (module_count && !modules[0]->is_started) /* Under -pg, no module's start is heard of. */
        modules_sync();
    for (size_t i = 0; i < module_count; i++)
        if (!modules[i]->is_examined && patch_suspects_runtime(modules[i]))
            module_mark(modules[i], MODULE_FOUND_LATE);
}
