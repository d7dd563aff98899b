/* Takes a matrix product. Its launches are recorded as if the program had made them, and lend it
 * their stack. */
#include <errno.h>

#include "dispatch/long_path.h"
#include "intercept/imports.h"
#include "record/products.h"

/* For entry.S. */
uint64_t scope_dispatch(const struct call_frame *call, const struct hook *hook);

/* cuBLAS hands some products on to cuBLASLt. */
static THREAD_LOCAL const struct call_frame *outermost;

static void record(struct thread *thread, uint32_t launches_before, const struct observation *seen,
                   const void *function) {
    struct product_call product = {seen, function, .capture = thread->latest_capture};
    uint32_t launches = thread->launches - launches_before;
    launches = launches < PRODUCT_SITES ? launches : PRODUCT_SITES;
    for (uint32_t i = 0; i < launches; i++)
        product.sites[i] = thread->launch_sites[(thread->launches - launches + i) % PRODUCT_SITES];
    if (!launches)
        product.sites[0] = long_path_record(seen);
    if (product.sites[0] && !seen->status)
        products_record(&product);
}

uint64_t scope_dispatch(const struct call_frame *call, const struct hook *hook) {
    void **slot = hooks_unbound_slot(hook);
    struct thread *thread =
        (uintptr_t)call >= (uintptr_t)outermost && !lock_depth ? long_path_thread() : NULL;
    uint32_t launches = thread ? thread->launches : 0;
    if (thread) {
        outermost = call;
        thread->latest_capture = 0;
    }
    uint64_t start = clock_ticks();
    uint64_t status = call_forward_many(call, hook->target, hook->words);
    uint64_t end = clock_ticks();
    int saved_errno = errno;
    if (slot && !lock_depth)
        imports_settle(slot);
    if (thread)
        outermost = NULL;
    if (thread && thread == current_thread) {
        struct observation seen = observe(hook->api, hook->variant, call, status, start, end);
        record(thread, launches, &seen, hooks_function(hook));
    }
    errno = saved_errno;
    return status;
}
