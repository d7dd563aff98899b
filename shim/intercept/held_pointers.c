#include "intercept/held_pointers.h"

#include <link.h>

#include "base/lock.h"
#include "base/memory_scan.h"
#include "env/libc.h"
#include "intercept/blind_spots.h"
#include "intercept/entry_points.h"
#include "intercept/hooks.h"
#include "modules/modules.h"

static void swap(void **slot, const struct entry_point *point) {
    void *expected = point->address;
    __atomic_compare_exchange_n(slot, &expected, hooks_wrap(point->api, point->variant, expected),
                                false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

void held_pointers_wrap(void **slot) {
    lock_acquire();
    const struct entry_point *point = entry_point_at((uintptr_t)*slot);
    if (point)
        swap(slot, point);
    lock_release();
}

static void take_over(uintptr_t slot, const struct entry_point *point) {
    struct module *holder = module_at(slot);
    if (!holder) {
        blind_spots_add(point->api,
                        "a pointer to %s was taken before cudaspy was loaded, and is kept on the "
                        "heap, where it cannot be replaced safely",
                        point->api->name);
    } else if (holder->precedes_shim && !(holder->flags & MODULE_DRIVER) &&
               holder != module_at((uintptr_t)point->address)) {
        swap((void **)slot, point);
        module_mark(holder, MODULE_LOOKS_UP);
    }
}

static void search_words(uintptr_t address, const uintptr_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct entry_point *point = entry_point_at(words[i]);
        if (point)
            take_over(address + i * sizeof *words, point);
    }
}

/* No module is unmapped during a callback of dl_iterate_phdr. */
static int sweep(struct dl_phdr_info *info, size_t size, void *context) {
    (void)info, (void)size, (void)context;
    modules_sync();
    if (!memory_scan(search_words))
        blind_spots_add(NULL, "CUDA was loaded before cudaspy, and /proc/self/mem cannot be read "
                              "to find the pointers to its functions");
    return 1;
}

void held_pointers_sweep(void) {
    lock_acquire();
    libc_functions()->dl_iterate_phdr(sweep, NULL);
    lock_release();
}
