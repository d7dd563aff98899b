/* What NVTX shows to a tool. It is the same in NVTX 3 and in libnvToolsExt.so. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { NVTX_CALLBACKS_TABLE = 1, NVTX_CORE = 1, NVTX_CORE2 = 5, NVTX_UNTRACKED_LEVEL = -2 };

enum nvtx_message_type { NVTX_ASCII = 1, NVTX_WIDE, NVTX_REGISTERED };

struct nvtx_attributes {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

typedef void (*nvtx_function)(void);

struct nvtx_callbacks {
    size_t size;
    /* Gives the addresses of a module's function pointers, by their numbers. */
    int (*get_slots)(int module, nvtx_function ***slots, unsigned *count);
};

/* What an extension shows instead. The slots that a tool leaves at 0 are switched off. */
struct nvtx_extension {
    uint16_t version, size, module, compatibility;
    size_t segment_count;
    const struct {
        size_t id, slot_count;
        nvtx_function *slots;
    } * segments;
};

enum { NVTX_PAYLOAD_MODULE = 2, NVTX_PUSH_PAYLOAD = 3, NVTX_POP_PAYLOAD = 4 };

typedef const void *nvtx_table_getter(uint32_t table);

/* The functions that regions need: a name, the module, and the number within it. */
#define NVTX_FUNCTIONS(X)                                                                          \
    X(create_domain_ascii, NVTX_CORE2, 12)                                                         \
    X(create_domain_wide, NVTX_CORE2, 13)                                                          \
    X(register_ascii, NVTX_CORE2, 10)                                                              \
    X(register_wide, NVTX_CORE2, 11)                                                               \
    X(end, NVTX_CORE, 7)                                                                           \
    X(pop, NVTX_CORE, 11)                                                                          \
    X(domain_end, NVTX_CORE2, 3)                                                                   \
    X(domain_pop, NVTX_CORE2, 5)                                                                   \
    X(start_ex, NVTX_CORE, 4)                                                                      \
    X(start_ascii, NVTX_CORE, 5)                                                                   \
    X(start_wide, NVTX_CORE, 6)                                                                    \
    X(push_ex, NVTX_CORE, 8)                                                                       \
    X(push_ascii, NVTX_CORE, 9)                                                                    \
    X(push_wide, NVTX_CORE, 10)                                                                    \
    X(domain_start, NVTX_CORE2, 2)                                                                 \
    X(domain_push, NVTX_CORE2, 4)

#define NVTX_FUNCTION_ID(name, module, number) NVTX_##name,
enum { NVTX_FUNCTIONS(NVTX_FUNCTION_ID) NVTX_FUNCTION_COUNT };
