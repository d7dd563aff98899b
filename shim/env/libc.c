#include "env/libc.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "arch_elf.h"

const struct libc_functions *libc_functions(void) {
    static struct libc_functions next;
    static atomic_bool known;
    if (!known) {
        next.libc_dlsym = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", ARCH_DLSYM_VERSION);
        next.dlsym = (dlsym_function *)next.libc_dlsym(RTLD_NEXT, "dlsym");
        next.dlclose = (int (*)(void *))next.libc_dlsym(RTLD_NEXT, "dlclose");
        next.dladdr = (int (*)(const void *, Dl_info *))next.libc_dlsym(RTLD_NEXT, "dladdr");
        next.dl_iterate_phdr =
            (__typeof__(next.dl_iterate_phdr))next.libc_dlsym(RTLD_NEXT, "dl_iterate_phdr");
        next.exit = (void (*)(int))next.libc_dlsym(RTLD_NEXT, "exit");
        next.quick_exit = (void (*)(int))next.libc_dlsym(RTLD_NEXT, "quick_exit");
        next.exit_now = (void (*)(int))next.libc_dlsym(RTLD_NEXT, "_exit");
        next.find_object = (int (*)(void *, void *))next.libc_dlsym(RTLD_NEXT, "_dl_find_object");
        if (!next.find_object)
            dlerror();
        known = true;
    }
    return &next;
}
