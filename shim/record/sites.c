#include "record/sites.h"

#include <string.h>

#include "base/clock.h"
#include "common/files.h"
#include "modules/modules.h"
#include "record/devices.h"
#include "record/kernels.h"
#include "record/objects.h"
#include "record/occupancy.h"
#include "record/tally.h"

enum { FIRST_TIMELINE_SHIFT = 16 };

/* A thread's table maps the hash of a key to this. */
static uint64_t pack(struct site_refs refs) {
    return (uint64_t)refs.detail << 32 | refs.site;
}

static struct site_refs unpack(uint64_t packed) {
    return (struct site_refs){(record_ref)packed, (record_ref)(packed >> 32)};
}

/* XLA reads back on a thread of its own, and the program waits for that thread. Needs the lock. */
static bool is_awaited_outside(struct site_key key, const struct observation *seen) {
    const struct module *caller =
        key.direction == TO_HOST ? module_at(seen->call->return_address) : NULL;
    return caller && strstr(path_basename(caller->path), "xla_cuda_plugin");
}

static record_ref add_site(const struct thread *thread, struct site_key key,
                           const struct observation *seen) {
    struct site_record site = {
        .key = key,
        .table = store_ref(thread->counts),
        .first_start = seen->start,
        .first_ticks = seen->ticks,
        .min_ticks = UINT64_MAX,
        .amount_min = UINT64_MAX,
        .last_work = thread->launches,
    };
    if (seen->api->class == CLASS_LAUNCH && !seen->status) {
        site.multiprocessors = kernels_multiprocessors(seen);
        site.occupancy = occupancy_of(thread, seen);
    }
    if (api_queues_work(seen->api) && !seen->status)
        devices_note_current();
    lock_acquire();
    site.is_awaited_outside = is_awaited_outside(key, seen);
    record_ref ref = store_append(RECORD_SITE, &site, sizeof site);
    lock_release();
    clock_calibrate(store_header);
    return ref;
}

static record_ref add_detail(record_ref site) {
    struct detail_record detail = {.site = site, .timeline_shift = FIRST_TIMELINE_SHIFT};
    lock_acquire();
    record_ref ref = store_append(RECORD_DETAIL, &detail, sizeof detail);
    lock_release();
    return ref;
}

/* The records that take this call. */
static struct site_refs find_site(struct thread *thread, struct site_key key,
                                  const struct observation *seen) {
    uint64_t hash = hash_bytes(0, &key, sizeof key);
    struct site_refs refs = unpack(map_get(&thread->sites, hash));
    if (refs.detail && !tally_is_full(store_at(refs.site)))
        return refs;
    if (store_header->flags & PROFILE_FULL || !key.stack)
        return (struct site_refs){0};
    if (refs.site && !refs.detail)
        refs.detail = add_detail(refs.site);
    else
        refs = (struct site_refs){add_site(thread, key, seen), 0};
    return refs.site && map_put(&thread->sites, hash, pack(refs)) ? refs : (struct site_refs){0};
}

struct site_refs sites_record(struct thread *thread, struct site_key key, struct observation seen) {
    const struct api *api = seen.api;
    if (api->class == CLASS_LAUNCH)
        key.subject = kernels_identify(thread, kernels_handle(api, seen.call), !seen.status);
    else if (api->class == CLASS_BUILD)
        key.subject = objects_build(&seen);
    else if (api->context)
        key.device = contexts_of_call(&seen, thread->contexts.current).device;
    struct site_refs refs = find_site(thread, key, &seen);
    if (!refs.site) {
        thread->previous_site = NULL;
        thread->counts->apis[api_id(api)].errors += seen.status != 0;
        store_count_dropped();
        return refs;
    }
    if (api->class == CLASS_CREATE)
        objects_create(&seen, thread->contexts.current, refs.site,
                       site_bytes(api, seen.call, CLASS_CREATE));
    if (refs.detail)
        tally_detail(store_at(refs.site), store_at(refs.detail), &seen, api->class);
    tally_totals(store_at(refs.site), thread, &seen, api->class);
    return refs;
}
