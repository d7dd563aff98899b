#include "engine/wording.h"

#include "common/files.h"
#include "engine/site_stats.h"
#include "frames/source.h"
#include "symbols/names.h"

enum framework finding_framework(const struct finding *finding) {
    static const char *const torch[] = {"libtorch", "libc10", "torch.", NULL};
    static const char *const cupy[] = {"/cupy/", "/cupy_backends/", "cupy.", NULL};
    static const char *const jax[] = {"/jaxlib/", "/jax_plugins/", "jax.", NULL};
    static const char *const numba[] = {"/numba/", "/numba_cuda/", "numba.", "numba_cuda.", NULL};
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
        if (contains_any(frame.module, numba))
            return NUMBA;
    }
    return NO_FRAMEWORK;
}

const char *trace_enclosing_library(const struct trace *trace) {
    static const char *const names[][2] = {{"cublas", "cuBLAS"},     {"cudnn", "cuDNN"},
                                           {"cusolver", "cuSOLVER"}, {"cusparse", "cuSPARSE"},
                                           {"cufft", "cuFFT"},       {"curand", "cuRAND"}};
    const char *library = NULL;
    FOR_EACH (frame, trace->frames) {
        if (frame.origin == ORIGIN_USER)
            break;
        const char *file = path_basename(frame.module);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if ((starts_with(file, "lib") && starts_with(file + strlen("lib"), names[i][0])) ||
                (frame.origin == ORIGIN_CUDA && frame.function &&
                 starts_with(frame.function, names[i][0])))
                library = names[i][1];
        /* The outermost decides: reading one element of a vector is the caller's own doing. */
        if (frame.function && starts_with(frame.function, "thrust::"))
            library = strstr(name_abridged(frame.function), "reference") ? NULL : "Thrust";
    }
    return library;
}

uint64_t finding_gap_ns(const struct finding *finding) {
    uint64_t own_ns = site_gap_ns(finding->primary),
             sibling_ns = sites_sibling_gap_ns(finding->sites);
    return own_ns < sibling_ns ? own_ns : sibling_ns;
}

const char *wording_ran(const struct finding *finding) {
    struct index apis = {0};
    const struct api *other = NULL;
    FOR_EACH (site, finding->sites) {
        index_add(&apis, hash_text(0, site->api->name));
        other = site->api != finding->api ? site->api : other;
    }
    const char *others = !other ? ""
                         : apis.map.count == 2
                             ? arena_format(" and %s", other->name)
                             : arena_format(" and %u other APIs", apis.map.count - 1);
    return arena_format("%s%s%s ran %s", finding->api->name,
                        finding->sites.items[0]->is_inferred ? " (inferred)" : "", others,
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

const struct frame *trace_callee(const struct trace *trace) {
    const struct frame *callee = NULL;
    for (const struct frame *frame = trace->frames.items;
         trace->user && frame < trace->user && frame->origin != ORIGIN_USER; frame++)
        callee = frame;
    return callee;
}

static bool calls_any(const struct finding *finding, const char *const functions[]) {
    const struct frame *callee = trace_callee(finding->trace);
    for (; callee && !callee->is_python && callee > finding->trace->frames.items; callee--)
        continue;
    return callee && callee->is_python && equals_any(callee->function, functions);
}

bool finding_formats_a_tensor(const struct finding *finding) {
    return calls_any(finding, (const char *[]){"__repr__", "__str__", "__format__", NULL});
}

const char *wording_for_owner(const struct finding *finding, const char *advice) {
    /* Their loops only go through what the caller has handed them. */
    static const char *const requests[] = {
        "to",       "cpu",    "cuda",     "half",       "float",
        "save",     "load",   "deepcopy", "state_dict", "load_state_dict",
        "__iter__", "tolist", NULL};
    return finding->library_loop && !calls_any(finding, requests) &&
                   !finding_formats_a_tensor(finding)
               ? arena_format(
                     "the loop is a dependency's, so patch it there or tell its authors: %s",
                     advice)
               : advice;
}

const char *wording_line(const struct frame *frame) {
    const char *place = frame->file && frame->line
                            ? arena_format("%s:%u", source_short_path(frame->file), frame->line)
                        : frame->function ? name_abridged(frame->function)
                                          : path_basename(frame->module);
    return text_printable(frame->part ? arena_format("%s [%s]", place, frame->part) : place);
}
