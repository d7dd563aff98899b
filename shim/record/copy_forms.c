#include "record/copy_forms.h"

#include <string.h>

#include "record/arrays.h"

static uint64_t word_at(const char *parameters, size_t offset) {
    uint64_t word;
    memcpy(&word, parameters + offset, sizeof word);
    return word;
}

static uint64_t volume(const char *extent, size_t dimensions) {
    uint64_t product = 1;
    for (size_t i = 0; i < dimensions; i++)
        product *= word_at(extent, i * sizeof product);
    return product;
}

/* cudaMemcpy3DParms and cudaMemcpy3DPeerParms. Each end is an array, a position and a pointer. */
static struct copy runtime_copy(const char *parameters, bool is_peer) {
    enum { POINTER_AT = 32, END_BYTES = 64, PEER_END_BYTES = 72, EXTENT_BYTES = 24 };
    size_t end_bytes = is_peer ? PEER_END_BYTES : END_BYTES;
    const char *to = parameters + end_bytes, *extent = to + end_bytes;
    uintptr_t array = word_at(parameters, 0) ? word_at(parameters, 0) : word_at(to, 0);
    return (struct copy){word_at(parameters, POINTER_AT), word_at(to, POINTER_AT),
                         is_peer ? ON_DEVICE : (uint32_t)word_at(extent, EXTENT_BYTES),
                         volume(extent, 3) * arrays_element_bytes(array)};
}

/* Within an end of a CUDA_MEMCPY2D or 3D: a CUmemorytype, a host address and a device address. */
static uintptr_t driver_address(const char *type_at) {
    enum { TYPE_HOST = 1, TYPE_UNIFIED = 4 };
    uint32_t type = (uint32_t)word_at(type_at, 0);
    return type == TYPE_HOST      ? word_at(type_at, 8)
           : type == TYPE_UNIFIED ? word_at(type_at, 16)
                                  : 0;
}

static struct copy driver_copy(const char *parameters, size_t dimensions) {
    size_t type_at = dimensions == 2 ? 16 : 32, end_bytes = dimensions == 2 ? 56 : 88;
    return (struct copy){driver_address(parameters + type_at),
                         driver_address(parameters + end_bytes + type_at), KIND_DEFAULT,
                         volume(parameters + 2 * end_bytes, dimensions)};
}

/* cudaMemcpy3DBatchOp, which the driver has too. An operand is a type, and a pointer or an array.
 */
static struct copy operands_copy(const char *operation) {
    enum { OPERAND_BYTES = 40, TYPE_ARRAY = 2 };
    uintptr_t addresses[2] = {0}, array = 0;
    for (size_t i = 0; i < 2; i++, operation += OPERAND_BYTES)
        *((uint32_t)word_at(operation, 0) == TYPE_ARRAY ? &array : &addresses[i]) =
            word_at(operation, 8);
    return (struct copy){addresses[0], addresses[1], KIND_DEFAULT,
                         volume(operation, 3) * arrays_element_bytes(array)};
}

static struct copy batch_of_structs(enum api_parameters form, size_t count,
                                    const char *operations) {
    enum { OPERANDS_BYTES = 112, FABRIC_BYTES = 64, FABRIC_SIZE_AT = 48 };
    struct copy batch = {.kind = KIND_DEFAULT};
    for (size_t i = operations ? count : 0; i--;) {
        uint64_t later_bytes = batch.bytes;
        if (form == COPY_BATCH_3D)
            batch = operands_copy(operations + i * OPERANDS_BYTES);
        else
            batch.bytes = word_at(operations + i * FABRIC_BYTES, FABRIC_SIZE_AT);
        batch.bytes += later_bytes;
    }
    return batch;
}

static struct copy batch_of_arrays(const struct call_frame *call) {
    const uint64_t *to = call_pointer(call, 1), *from = call_pointer(call, 2);
    const uint64_t *sizes = call_pointer(call, 3);
    struct copy batch = {.kind = KIND_DEFAULT};
    for (size_t i = to && from && sizes ? call_argument(call, 4) : 0; i--;)
        batch = (struct copy){from[i], to[i], KIND_DEFAULT, batch.bytes + sizes[i]};
    return batch;
}

struct copy copy_of_call(const struct api *api, const struct call_frame *call) {
    enum { PITCHED_POINTER_BYTES = 32 };
    const char *first = call_pointer(call, 1);
    switch (first || api->parameters == FILL_3D ? api->parameters : COPY_BY_ARGUMENTS) {
    case COPY_RUNTIME_3D:
    case COPY_RUNTIME_PEER:
        return runtime_copy(first, api->parameters == COPY_RUNTIME_PEER);
    case COPY_DRIVER_2D:
        return driver_copy(first, 2);
    case COPY_DRIVER_3D:
        return driver_copy(first, 3);
    case COPY_OPERANDS_3D:
        return operands_copy(first);
    case COPY_BATCH:
        return batch_of_arrays(call);
    case COPY_BATCH_3D:
    case COPY_FABRIC_BATCH:
        return batch_of_structs(api->parameters, call_argument(call, 1), call_pointer(call, 2));
    case FILL_3D:
        return (struct copy){0, word_at(call_structs(call), 0), KIND_DEFAULT,
                             volume((const char *)call_structs(call) + PITCHED_POINTER_BYTES, 3)};
    default:
        return (struct copy){.from = api->from ? call_argument(call, api->from) : 0,
                             .to = api->to ? call_argument(call, api->to) : 0,
                             .kind = api->kind ? (uint32_t)call_argument(call, api->kind)
                                               : KIND_DEFAULT};
    }
}
