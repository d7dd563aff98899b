#include "intercept/lookup.h"

#include <link.h>
#include <string.h>

#include "base/lock.h"
#include "intercept/instrument.h"
#include "intercept/nvtx_variable.h"
#include "modules/scope.h"

static void *hand_out(const struct api *api, struct api_variant variant, void *target,
                      uintptr_t caller) {
    lock_acquire();
    module_find((uintptr_t)target); /* It may be a driver that was loaded unnoticed. */
    struct module *module = module_find(caller);
    if (module)
        module_mark(module, MODULE_LOOKS_UP);
    void *thunk = hooks_wrap(api, variant, target);
    lock_release();
    return thunk;
}

/* RTLD_DEFAULT also covers the dependencies of the module that asks. */
static void *search_callers_scope(uintptr_t caller, const char *name, void *global) {
    lock_acquire();
    struct module *module = module_find(caller);
    void *local = NULL;
    if (module && !module->is_initial && (!global || module->is_deep_bound))
        local = scope_search_local(scope_root(module, scope_initial_count()),
                                   (struct reference){name, NULL});
    lock_release();
    if (local && !global)
        dlerror();
    return local ? local : global;
}

/* Entered by a jump, so the return address is that of dlsym's caller. */
static void *dlsym_for_cuda(void *handle, const char *name) {
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    const struct libc_functions *next = libc_functions();
    void *found = (handle == RTLD_NEXT ? next->libc_dlsym : next->dlsym)(handle, name);
    if (handle == RTLD_DEFAULT)
        found = search_callers_scope(caller, name, found);
    return found ? hand_out(api_by_symbol(name), api_variant_of_symbol(name), found, caller) : NULL;
}

/* Whether a search that starts after the caller finds what one after the shim does. */
static bool is_next_past_shim(uintptr_t caller, const char *name) {
    lock_acquire();
    size_t after_caller = module_index(module_find(caller)) + 1;
    size_t shim = module_index(module_with_flag(MODULE_SHIM));
    bool result = after_caller <= shim && after_caller <= scope_initial_count() &&
                  !scope_search_range(after_caller, shim, (struct reference){name, NULL});
    lock_release();
    return result;
}

dlsym_function *lookup_route(void *handle, const char *name, uintptr_t caller) {
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
        instrument_opened_module((uintptr_t)((const struct link_map *)handle)->l_ld);
    if (name && api_by_symbol(name) && (handle != RTLD_NEXT || is_next_past_shim(caller, name)))
        return dlsym_for_cuda;
    return libc_functions()->dlsym;
}

uint64_t lookup_proc_address(const struct call_frame *call, const struct hook *hook) {
    uint64_t status = call_forward(call, hook->target, hook->words);
    const char *name = call_pointer(call, 1);
    void **function = call_pointer(call, 2);
    const struct api *api = !(uint32_t)status && name ? api_by_symbol(name) : NULL;
    if (api && function && *function)
        *function = hand_out(
            api, api_variant_of_request(api, (int)call_argument(call, 3), call_argument(call, 4)),
            *function, call->return_address);
    return status;
}

static int close_library(void *handle) {
    lock_acquire();
    modules_closing++;
    lock_release();
    int result = libc_functions()->dlclose(handle);
    lock_acquire();
    modules_sync();
    modules_closing--;
    lock_release();
    return result;
}

/* Programs find a library's folder by asking about one of its functions. */
static int describe_address(const void *address, Dl_info *info) {
    return libc_functions()->dladdr(hooks_unwrap(address), info);
}

EXPORTED int dlclose(void *handle) __attribute__((alias("close_library")));
EXPORTED int dladdr(const void *address, Dl_info *info) __attribute__((alias("describe_address")));

void *lookup_replacement(const char *name) {
    if (name[0] == 'g' && strcmp(name, "getenv") == 0)
        return (void *)nvtx_getenv;
    if (name[0] != 'd' || name[1] != 'l')
        return NULL;
    return strcmp(name, "dlsym") == 0     ? (void *)hook_dlsym
           : strcmp(name, "dlclose") == 0 ? (void *)close_library
           : strcmp(name, "dladdr") == 0  ? (void *)describe_address
                                          : NULL;
}
