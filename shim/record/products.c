#include "record/products.h"

#include "common/hash.h"
#include "modules/modules.h"
#include "record/devices.h"
#include "record/graphs.h"
#include "record/product_forms.h"
#include "record/thread.h"
#include "store/store.h"

enum { SHAPES_OF_A_SITE = 64 };

/* A thread's map holds its records, and also these. */
enum { KEY_OF_GETTERS = 1, KEY_OF_SHAPE_COUNT, KEY_OF_SHARED_RECORD };

static const struct getters *getters_for(struct thread *thread, const void *function) {
    static const struct getters none;
    uint64_t key = hash_mix((uintptr_t)function, (uint64_t)code_generation << 2 | KEY_OF_GETTERS);
    const struct getters *getters = (const struct getters *)map_get(&thread->products, key);
    if (getters)
        return getters;
    lock_acquire();
    getters = getters_beside(function);
    lock_release();
    getters = getters ? getters : &none;
    map_put(&thread->products, key, (uintptr_t)getters);
    return getters;
}

static record_ref add_record(struct thread *thread, uint64_t key,
                             const struct product_shape *shape) {
    struct product_record record = {.kind = shape->kind};
    memcpy(record.sizes, shape->sizes, sizeof record.sizes);
    devices_note_clocks();
    lock_acquire();
    record_ref ref = store_append(RECORD_PRODUCT, &record, sizeof record);
    lock_release();
    return map_put(&thread->products, key, ref) ? ref : 0;
}

static record_ref find_record(struct thread *thread, const struct product_shape *shape) {
    uint64_t key = hash_bytes(0, shape, sizeof *shape);
    record_ref ref = (record_ref)map_get(&thread->products, key);
    if (LIKELY(ref))
        return ref;
    uint64_t count_key = hash_mix(shape->kind.sites[0], KEY_OF_SHAPE_COUNT),
             count = map_get(&thread->products, count_key);
    if (count < SHAPES_OF_A_SITE && map_put(&thread->products, count_key, count + 1))
        return add_record(thread, key, shape);
    key = hash_bytes(KEY_OF_SHARED_RECORD, &shape->kind, sizeof shape->kind);
    ref = (record_ref)map_get(&thread->products, key);
    return ref ? ref : add_record(thread, key, shape);
}

static __uint128_t multiply_adds_of(const uint64_t sizes[PRODUCT_SIZES]) {
    return (__uint128_t)sizes[PRODUCT_M] * sizes[PRODUCT_N] * sizes[PRODUCT_K] *
           sizes[PRODUCT_BATCH];
}

static void tally(struct product_record *record, const uint64_t sizes[], bool is_captured) {
    __uint128_t work = multiply_adds_of(sizes);
    for (unsigned i = 0; i < PRODUCT_SIZES; i++)
        record->varied_sizes |= (unsigned)(sizes[i] != record->sizes[i]) << i;
    if (UNLIKELY(record->varied_sizes) && work > multiply_adds_of(record->sizes))
        memcpy(record->sizes, sizes, sizeof record->sizes);
    work += (__uint128_t)record->multiply_adds[1] << 64 | record->multiply_adds[0];
    record->multiply_adds[0] = (uint64_t)work;
    record->multiply_adds[1] = (uint64_t)(work >> 64);
    record->captured += is_captured;
    record->calls++;
}

static bool record_group(struct thread *thread, const struct product_call *call, uint64_t group) {
    struct product_shape shape;
    if (!product_shape_of(&shape, call->seen, getters_for(thread, call->function), group))
        return false;
    if (!multiply_adds_of(shape.sizes))
        return true;
    memcpy(shape.kind.sites, call->sites, sizeof call->sites);
    record_ref ref = find_record(thread, &shape);
    if (ref)
        tally(store_at(ref), shape.sizes, call->capture);
    if (ref && call->capture)
        graphs_add_captured_product(call->capture, ref);
    return ref;
}

void products_record(const struct product_call *call) {
    struct thread *thread = current_thread;
    bool is_whole = thread_enter(thread);
    if (is_whole) {
        for (uint64_t group = 0, count = product_group_count(call->seen); group < count; group++)
            is_whole &= record_group(thread, call, group);
        thread_leave(thread);
    }
    if (!is_whole)
        store_flag(PROFILE_LOST_PRODUCTS);
}
