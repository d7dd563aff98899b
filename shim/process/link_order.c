/* GCC's AddressSanitizer refuses to run unless it is the first library in the loader's list. So
 * where it is present, the shim comes last in that list. */
#include <stdbool.h>

#include "env/libc.h"

typedef int module_visitor(struct dl_phdr_info *info, size_t size, void *context);

__attribute__((weak, visibility("default"))) void __asan_init(void);

struct pass {
    module_visitor *visit;
    void *context;
    bool is_for_shim;
};

static int visit_in_turn(struct dl_phdr_info *info, size_t size, void *context) {
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    const struct pass *pass = context;
    bool is_shim = info->dlpi_addr == (uintptr_t)__ehdr_start;
    return is_shim == pass->is_for_shim ? pass->visit(info, size, pass->context) : 0;
}

/* A function of its own, so that the usual way ends in a jump. */
static __attribute__((noinline)) int list_shim_last(module_visitor *visit, void *context) {
    int result = 0;
    for (int is_for_shim = 0; is_for_shim <= 1 && !result; is_for_shim++)
        result = libc_functions()->dl_iterate_phdr(visit_in_turn,
                                                   &(struct pass){visit, context, is_for_shim});
    return result;
}

static int list_modules(module_visitor *visit, void *context) {
    return __asan_init ? list_shim_last(visit, context)
                       : libc_functions()->dl_iterate_phdr(visit, context);
}

EXPORTED int dl_iterate_phdr(module_visitor *, void *) __attribute__((alias("list_modules")));
