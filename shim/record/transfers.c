#include "record/transfers.h"

#include "record/copy_forms.h"
#include "record/host_memory.h"

static bool is_on_host(enum api_memory kind) {
    return kind == MEMORY_PINNED || kind == MEMORY_PAGEABLE;
}

enum api_direction transfer_direction(const struct api *api, const struct call_frame *call) {
    if (api->direction || !(api->from || api->to || api->parameters))
        return api->direction;
    struct copy ends = copy_of_call(api, call);
    if (ends.kind != KIND_DEFAULT)
        return ends.kind == KIND_HOST_TO_HOST ? ON_HOST
               : ends.kind <= ON_DEVICE       ? ends.kind
                                              : UNKNOWN_DIRECTION;
    enum api_memory from = host_memory_kind(ends.from), to = host_memory_kind(ends.to);
    if (from == MEMORY_UNKNOWN || to == MEMORY_UNKNOWN)
        return UNKNOWN_DIRECTION;
    return is_on_host(from) ? (is_on_host(to) ? ON_HOST : TO_DEVICE)
                            : (is_on_host(to) ? TO_HOST : ON_DEVICE);
}

enum api_memory transfer_host_memory(const struct api *api, const struct call_frame *call,
                                     enum api_direction direction) {
    struct copy ends = copy_of_call(api, call);
    if (direction == TO_DEVICE || direction == TO_HOST || direction == ON_HOST)
        return host_memory_listed_kind(direction == TO_DEVICE ? ends.from : ends.to,
                                       MEMORY_PAGEABLE);
    enum api_memory to = host_memory_listed_kind(ends.to, MEMORY_DEVICE);
    return to != MEMORY_DEVICE ? to : host_memory_listed_kind(ends.from, MEMORY_DEVICE);
}
