/* Finds the site that a call belongs to, and makes it on the first call. */
#pragma once

#include "record/copy_forms.h"
#include "record/executables.h"
#include "record/objects.h"
#include "record/observation.h"
#include "record/thread.h"
#include "record/transfers.h"
#include "store/store.h"

/* Adds the call to its site, and returns that; 0 if the profile has no room for it. The key's
 * subject is filled in here for a launch and a BUILD call. */
struct site_refs sites_record(struct thread *thread, struct site_key key, struct observation seen);

ALWAYS_INLINE bool site_has_bytes(const struct api *api, enum api_class class) {
    return (api_copies(class) || class == CLASS_CREATE || class == CLASS_WORK) &&
           (api->bytes || api->parameters);
}

ALWAYS_INLINE uint64_t site_bytes(const struct api *api, const struct call_frame *call,
                                  enum api_class class) {
    if (!site_has_bytes(api, class))
        return 0;
    if (UNLIKELY(api->parameters))
        return copy_of_call(api, call).bytes;
    return call_argument(call, api->bytes) * (api->rows ? call_argument(call, api->rows) : 1)
           << api->unit_bits;
}

/* The site of the thread's previous call, if that was a copy. */
static inline record_ref site_of_previous_copy(const struct thread *thread) {
    const struct site_record *site = thread->previous_site;
    return site && api_copies(api_table[site->key.api].class) ? store_ref(site) : 0;
}

ALWAYS_INLINE uint32_t site_subject(const struct thread *thread, const struct api *api,
                                    const struct call_frame *call, enum api_class class) {
    if (class == CLASS_ATTRIBUTE)
        return (uint32_t)call_register(call, QUERY_ATTRIBUTE);
    if (class == CLASS_SLOW_QUERY)
        return api->attribute    ? (uint32_t)call_register(call, api->attribute)
               : api->in_context ? thread->contexts.current.serial
                                 : 0;
    if (class == CLASS_OTHER && UNLIKELY(api->in_session))
        return objects_nvml_session;
    if (class == CLASS_GRAPH_LAUNCH)
        return executables_find(call_register(call, 1));
    return class == CLASS_SYNC ? site_of_previous_copy(thread) : 0;
}

/* Lacks the stack, and the subject where that is a kernel or an object. */
ALWAYS_INLINE struct site_key site_key_before_call(const struct thread *thread,
                                                   const struct api *api,
                                                   const struct call_frame *call,
                                                   enum api_class class) {
    size_t device = class == CLASS_ATTRIBUTE ? QUERY_DEVICE
                    : class == CLASS_LAUNCH  ? 0
                                             : api->device;
    return (struct site_key){
        .api = api_id(api),
        .size_class = (uint8_t)bit_length(site_bytes(api, call, class)),
        .direction = api_copies(class) ? transfer_direction(api, call) : UNKNOWN_DIRECTION,
        .device = device ? (int32_t)call_register(call, device) : thread->contexts.current.device,
        .subject = site_subject(thread, api, call, class),
    };
}
