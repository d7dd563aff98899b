/* The key under which the long path leaves a shortcut, and the short path looks for it. */
#pragma once

#include "intercept/hooks.h"
#include "record/kernels.h"
#include "record/sites.h"

/* Covers all that decides a call's site, but for the stack beyond its caller. */
ALWAYS_INLINE uint64_t shortcut_key(const struct thread *thread, const struct call_frame *call,
                                    const struct hook *hook, enum api_class class) {
    struct site_key key = site_key_before_call(thread, hook->api, call, class);
    uint64_t kind = (uintptr_t)hook + ((uint64_t)(key.size_class << 8 | key.direction) << 48);
    uint64_t subject = (uint64_t)key.subject << 32 | (uint32_t)key.device;
    if (class == CLASS_LAUNCH)
        subject = hash_mix((uintptr_t)kernels_handle(hook->api, call),
                           subject | (uint64_t)kernel_unloadings << 32);
    else if ((class == CLASS_SYNC || class == CLASS_WORK) &&
             api_names_context(hook->api, hook->variant))
        subject = hash_mix(call_argument(call, hook->api->context), subject);
    return hash_sum((uintptr_t)call, call->return_address, kind, subject);
}
