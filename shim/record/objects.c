#include "record/objects.h"

#include "base/lock.h"
#include "base/map.h"
#include "base/pool.h"
#include "common/hash.h"
#include "record/blocks.h"
#include "record/host_memory.h"
#include "record/inputs.h"
#include "record/memory_kinds.h"
#include "store/store.h"

enum { STATUS_OUT_OF_MEMORY = 2 };

struct object {
    uint64_t identity; /* equal for objects of which one could have served for the other */
    uint64_t bytes;
    uint64_t call_key; /* for memory: the same for all that one instruction allocates */
    struct context context;
    record_ref creator;
    uint32_t references; /* its handle, and each mapping of it */
    uint8_t kind, memory;
    bool outlasts_context;
};

struct mapping {
    struct object *object;
    uint64_t bytes;
};

_Atomic record_ref objects_nvml_session;

static struct pool object_pool = {.item_bytes = sizeof(struct object)};
static struct pool mapping_pool = {.item_bytes = sizeof(struct mapping)};
static struct map by_handle, mappings;
static struct map destroyed_counts; /* by identity, of those that were not yet made again */
static struct map freed_bytes; /* by call key: the most that was freed since its last allocation */
static uint32_t nvml_sessions;

/* On a machine without a GPU every creation fails, and a loop that creates and destroys should
 * still be found. So while none of a kind has succeeded, the failed ones are numbered, and any
 * handle stands for the latest of them. */
static uint64_t failed_counts[OBJECT_KIND_COUNT];
static bool has_succeeded[OBJECT_KIND_COUNT];

/* Memory from one allocator may go back through the other. */
static unsigned family_of(enum api_object kind) {
    return kind == POOL_MEMORY ? DEVICE_MEMORY : kind;
}

static uint64_t handle_key(enum api_object kind, uint64_t handle) {
    unsigned family = family_of(kind);
    return hash_mix(family, has_succeeded[family] ? handle : ~failed_counts[family]);
}

static uint64_t read_handle(const struct api *api, const struct call_frame *call) {
    size_t size = api->object == FFT_PLAN ? sizeof(int) : sizeof(void *);
    uint64_t argument = api->handle ? call_argument(call, api->handle) : 0, handle = 0;
    const void *source = api->out ? call_pointer(call, api->out) : &argument;
    if (source)
        memcpy(&handle, source, size);
    return handle;
}

static struct object *find(enum api_object kind, uint64_t handle) {
    return (struct object *)map_get(&by_handle, handle_key(kind, handle));
}

static bool is_memory(enum api_object kind) {
    return kind == DEVICE_MEMORY || kind == POOL_MEMORY || kind == PINNED_MEMORY;
}

static uint64_t combined(uint64_t identity, uint64_t inputs) {
    return identity == INPUTS_UNKNOWN || inputs == INPUTS_UNKNOWN ? INPUTS_UNKNOWN
                                                                  : hash_mix(identity, inputs);
}

static uint64_t first_identity(const struct observation *seen, struct context context,
                               record_ref site) {
    const struct api *api = seen->api;
    if (api->object == CONTEXT)
        context = (struct context){contexts_device_argument(seen->variant, seen->call), 0};
    /* Nothing in the arguments says which buffers or graphs are alike, but their site does. */
    bool is_by_site = is_memory(api->object) || api->object == GRAPH;
    uint64_t seed = hash_mix(is_by_site ? site : api->object, context_key(context));
    if (is_by_site && seen->status && api->out) /* Only the variable tells failed ones apart. */
        seed = hash_mix(seed, call_argument(seen->call, api->out));
    return combined(seed, inputs_hash(seen));
}

/* In a recursion each stack is a site of its own. So memory is also made again if the same
 * instruction has just freed as much; a buffer that grows has not. */
static void count_if_recreated(const struct object *object) {
    uint64_t count = map_get(&destroyed_counts, object->identity);
    if (count)
        map_put(&destroyed_counts, object->identity, count - 1);
    uint64_t freed = object->call_key ? map_get(&freed_bytes, object->call_key) : 0;
    if (freed)
        map_put(&freed_bytes, object->call_key, 0);
    if (count || (freed && object->bytes <= freed))
        ((struct site_record *)store_at(object->creator))->recreated++;
}

/* No tensor has an odd address. */
static uint64_t block_of(const struct object *object) {
    return (uintptr_t)object + 1;
}

static bool is_on_device(const struct object *object) {
    return family_of(object->kind) == DEVICE_MEMORY && object->memory != MEMORY_PINNED;
}

static void release(struct object *object) {
    if (--object->references)
        return;
    if (is_on_device(object))
        blocks_remove(block_of(object));
    if (object->identity != INPUTS_UNKNOWN)
        map_put(&destroyed_counts, object->identity,
                map_get(&destroyed_counts, object->identity) + 1);
    if (object->call_key && object->bytes > map_get(&freed_bytes, object->call_key))
        map_put(&freed_bytes, object->call_key, object->bytes);
    pool_give(&object_pool, object);
}

/* NULL if memory is short. */
static struct object *add(struct object made, uint64_t handle) {
    struct object *stale = find(made.kind, handle); /* It went unseen, as with its context. */
    if (stale) {
        stale->identity = INPUTS_UNKNOWN;
        stale->call_key = 0;
        release(stale);
    }
    struct object *object = pool_take(&object_pool);
    if (object)
        *object = made;
    if (map_put(&by_handle, handle_key(made.kind, handle), (uintptr_t)object))
        return object;
    pool_give(&object_pool, object);
    return NULL;
}

static bool is_host_visible(enum api_memory memory) {
    return memory == MEMORY_PINNED || memory == MEMORY_MANAGED;
}

void objects_create(const struct observation *seen, struct context context, record_ref site,
                    uint64_t bytes) {
    const struct api *api = seen->api;
    unsigned family = family_of(api->object);
    struct object made = {first_identity(seen, context, site),
                          bytes,
                          .context = context,
                          .creator = site,
                          .references = 1,
                          .kind = api->object,
                          .outlasts_context =
                              api->object == POOL_MEMORY || api->memory == MEMORY_BY_PROPERTIES};
    uint64_t handle = seen->status ? 0 : read_handle(api, seen->call);
    if (!seen->status && is_memory(api->object) && bytes)
        made.call_key =
            hash_mix(hash_mix(seen->call->return_address, (uintptr_t)api), context_key(context));
    lock_acquire();
    has_succeeded[family] |= !seen->status;
    if (seen->status && !has_succeeded[family] && seen->status != STATUS_OUT_OF_MEMORY)
        failed_counts[family]++;
    else if (seen->status)
        made.creator = 0;
    if (api->object == NVML_SESSION && !seen->status) {
        handle = ++nvml_sessions; /* They nest, and have no handles. */
        objects_nvml_session = handle == 1 ? site : 0;
    }
    if (made.creator) {
        made.memory = seen->status ? MEMORY_DEVICE : memory_kinds_of_new(seen, handle);
        struct object *object = add(made, handle);
        if (!seen->status && is_on_device(&made) && object)
            blocks_add(seen, site, block_of(object));
        else if (!seen->status && is_on_device(&made))
            store_flag(PROFILE_LOST_BLOCKS);
        if (!api->unbuilt)
            count_if_recreated(&made);
        if (is_host_visible(made.memory) && api->memory != MEMORY_BY_PROPERTIES)
            host_memory_add(handle, bytes, made.memory);
    }
    if (seen->status == STATUS_OUT_OF_MEMORY && family == DEVICE_MEMORY)
        blocks_add(seen, site, 0);
    lock_release();
}

record_ref objects_build(const struct observation *seen) {
    uint64_t inputs = inputs_hash(seen);
    lock_acquire();
    struct object *object = find(seen->api->object, read_handle(seen->api, seen->call));
    record_ref creator = object ? object->creator : 0;
    if (object) {
        object->identity = combined(object->identity, inputs);
        if (!seen->api->unbuilt)
            count_if_recreated(object);
    }
    lock_release();
    return creator;
}

struct destroyed objects_destroy(const struct api *api, const struct call_frame *call) {
    uint64_t handle = read_handle(api, call);
    struct destroyed destroyed = {0};
    lock_acquire();
    if (api->object == NVML_SESSION && nvml_sessions) {
        handle = nvml_sessions--;
        objects_nvml_session = 0;
    }
    struct object *object = find(api->object, handle);
    inputs_retire_handle(handle);
    if (is_memory(api->object))
        inputs_retire_range(handle, object ? object->bytes : 0);
    if (object) {
        destroyed = (struct destroyed){object->creator, object->kind == POOL_MEMORY};
        map_put(&by_handle, handle_key(api->object, handle), 0);
        failed_counts[family_of(api->object)] -= !has_succeeded[family_of(api->object)];
        if (is_host_visible(object->memory))
            host_memory_remove(handle);
        release(object);
    }
    lock_release();
    return destroyed;
}

/* Memory from cuMemCreate lasts until it is both released and unmapped. */
static void map(uintptr_t address, uint64_t bytes, uint64_t handle) {
    struct object *object = find(DEVICE_MEMORY, handle);
    struct mapping *mapping = pool_take(&mapping_pool);
    if (!mapping || !map_put(&mappings, hash_mix(0, address), (uintptr_t)mapping)) {
        pool_give(&mapping_pool, mapping);
        return;
    }
    *mapping = (struct mapping){object, bytes};
    if (object)
        object->references++;
    if (object && is_host_visible(object->memory))
        host_memory_add(address, bytes, object->memory);
}

/* One call may undo several mappings that lie side by side. */
static void unmap(uintptr_t start, uint64_t bytes) {
    inputs_retire_range(start, bytes);
    struct mapping *mapping;
    for (uintptr_t at = start;
         at - start < bytes && (mapping = (struct mapping *)map_get(&mappings, hash_mix(0, at)));) {
        map_put(&mappings, hash_mix(0, at), 0);
        host_memory_remove(at);
        if (mapping->object)
            release(mapping->object);
        at += mapping->bytes;
        pool_give(&mapping_pool, mapping);
    }
}

void objects_follow(const struct observation *seen) {
    const struct call_frame *call = seen->call;
    lock_acquire();
    if (seen->api->effect == EFFECT_MAP)
        map(call_argument(call, 1), call_argument(call, 2), call_argument(call, 4));
    else if (seen->api->effect == EFFECT_UNMAP)
        unmap(call_argument(call, 1), call_argument(call, 2));
    else
        memory_kinds_note_pool(call);
    lock_release();
}

void objects_end_context(struct context context) {
    lock_acquire();
    for (uint32_t i = 0; by_handle.slots && i <= by_handle.mask; i++) {
        const struct object *object = (const struct object *)by_handle.slots[i].value;
        if (object && is_on_device(object) && !object->outlasts_context &&
            context_key(object->context) == context_key(context))
            blocks_remove(block_of(object));
    }
    lock_release();
}

void objects_abandon_all(void) {
    map_clear(&by_handle);
    map_clear(&mappings);
    map_clear(&destroyed_counts);
    map_clear(&freed_bytes);
    memset(failed_counts, 0, sizeof failed_counts);
    objects_nvml_session = nvml_sessions = 0;
}
