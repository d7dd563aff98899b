#include "intercept/instrument.h"

#include "base/lock.h"
#include "env/libc.h"
#include "intercept/autograd.h"
#include "intercept/blind_spots.h"
#include "intercept/global_scope.h"
#include "intercept/imports.h"
#include "intercept/patch.h"
#include "intercept/tensors.h"
#include "modules/scope.h"
#include "python/python.h"

static void instrument(struct module *module, struct module *root, bool may_be_running) {
    module->is_instrumented = true;
    if (module->flags & MODULE_SHIM)
        return;
    imports_rebind(module, root);
    if (!may_be_running)
        patch_module(module);
    else if (patch_suspects_runtime(module)) /* Another thread may be in any prologue. */
        module_mark(module, MODULE_FOUND_LATE);
    if (module->flags & MODULE_PYTHON)
        python_attach(module);
}

static void forget(const struct module *module) {
    hooks_release(module->start, module->end);
    hooks_release((uintptr_t)module->detours, (uintptr_t)module->detours + module->detour_bytes);
    python_forget(module);
    autograd_forget(module);
    tensors_forget(module);
}

static size_t first_uninstrumented(void) {
    size_t index = module_count;
    while (index && !modules[index - 1]->is_instrumented)
        index--;
    return index;
}

static void instrument_earlier_modules(void) {
    scope_settle_initial();
    global_scope_prepare();
    struct module *root = modules[0];
    for (size_t i = 0; i < module_count; i++) {
        if (!modules[i]->is_initial)
            root = scope_root(modules[i], root->is_initial ? i : module_index(root));
        instrument(modules[i], root, true);
        modules[i]->is_started = true;
        modules[i]->precedes_shim = !(modules[i]->flags & MODULE_SHIM);
    }
}

void instrument_starting_module(uintptr_t address) {
    lock_acquire();
    modules_on_unload(forget);
    modules_sync();
    if (shim_is_late && !modules[0]->is_instrumented)
        instrument_earlier_modules();
    struct module *module = module_at(address);
    if (module && module->is_started && !module->is_initial && !(module->flags & MODULE_SHIM)) {
        modules_renew(module);
        module = module_at(address);
    }
    /* An instrumented module says nothing about later ones, which another thread may be relocating.
     */
    if (module && !module->is_instrumented) {
        struct module *root =
            module->is_initial ? modules[0] : scope_root(module, first_uninstrumented());
        size_t end = module->is_initial ? scope_initial_count() : module_count;
        for (size_t i = module_index(root); i < end; i++)
            if (!modules[i]->is_instrumented)
                instrument(modules[i], root, false);
    }
    if (module)
        module->is_started = true;
    lock_release();
}

static void rebind_unnoticed(struct module *module) {
    if (!module->is_instrumented && !module->is_rebound)
        imports_rebind_loaded(module);
    module->is_rebound = true;
}

void instrument_opened_module(uintptr_t address) {
    if (lock_depth)
        return;
    lock_acquire();
    struct module *module = module_count ? module_find(address) : NULL;
    if (module && !module->is_instrumented && !module->is_rebound)
        scope_visit_local(module, rebind_unnoticed);
    lock_release();
}

void instrument_flag_missed(void) {
    if (module_count && !modules[0]->is_started) /* Under -pg, no module's start is heard of. */
        modules_sync();
    for (size_t i = 0; i < module_count; i++)
        if (!modules[i]->is_instrumented)
            module_mark(modules[i],
                        (patch_suspects_runtime(modules[i]) ? MODULE_FOUND_LATE : 0) |
                            (imports_pass_shim(modules[i]) ? MODULE_UNSEEN_IMPORTS : 0));
}

static struct module *find_missed(void) {
    for (size_t i = 0; i < module_count; i++)
        if (!modules[i]->is_instrumented &&
            (imports_pass_shim(modules[i]) || dynamic_imports(&modules[i]->dynamic, "dlsym")))
            return modules[i];
    return NULL;
}

void instrument_note_blind_spots(void) {
    if (!shim_is_late)
        return;
    bool is_current = modules_are_current();
    lock_acquire();
    if (!is_current)
        modules_sync();
    size_t count = module_count;
    lock_release();
    /* This waits for the loader's lock, and so for any dlopen that is about to give notice. */
    libc_functions()->libc_dlsym(RTLD_NEXT, "dlsym");
    lock_acquire();
    const struct module *missed = find_missed();
    if (missed && module_index(missed) < count)
        blind_spots_add(NULL, "%s was loaded unnoticed", missed->path);
    lock_release();
}
