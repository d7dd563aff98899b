#include "rules/wording.h"

enum framework finding_framework(const struct finding *finding) {
    static const char *const torch[] = {"libtorch", "libc10", "torch.", NULL};
    static const char *const cupy[] = {"/cupy/", "/cupy_backends/", "cupy.", NULL};
    static const char *const jax[] = {"/jaxlib/", "/jax_plugins/", "jax.", NULL};
    FOR_EACH (frame, finding->trace->frames) {
        if (frame.origin == ORIGIN_USER)
            break;
        if (frame.function && starts_with(frame.function, "thrust::"))
            return THRUST;
        if (contains_any(frame.module, torch))
            return PYTORCH;
        if (contains_any(frame.module, cupy))
            return CUPY;
        if (contains_any(frame.module, jax))
            return JAX;
    }
    return NO_FRAMEWORK;
}

const char *wording_ran(const struct finding *finding) {
    return arena_format("%s%s ran %s", finding->api->name,
                        finding->sites.items[0]->is_inferred ? " (inferred)" : "",
                        text_amount(finding->calls, "time"));
}

const char *wording_devices(const struct finding *finding) {
    struct index devices = {0};
    FOR_EACH (site, finding->sites)
        index_add(&devices, hash_mix(0, (uint32_t)site->device));
    return devices.map.count == 1 ? arena_format("for device %d", finding->sites.items[0]->device)
                                  : arena_format("for %u devices", devices.map.count);
}

const char *wording_sizes(const struct finding *finding) {
    uint64_t least = UINT64_MAX, most = 0;
    FOR_EACH (site, finding->sites) {
        if (site->api->bytes) {
            least = site->amount_min < least ? site->amount_min : least;
            most = site->amount_max > most ? site->amount_max : most;
        }
    }
    return least > most    ? NULL
           : least == most ? text_bytes(most)
                           : arena_format("%s to %s", text_bytes(least), text_bytes(most));
}
