#include "common/api.h"

#include <stdatomic.h>
#include <string.h>

const struct api api_table[API_COUNT] = {
#define API(api, spellings, word_count, ...)                                                       \
    {.name = #api, .layer = LAYER, .words = word_count, .class = CLASS_##__VA_ARGS__},
#include "common/api/table.def"
#undef API
};

const struct api_symbol api_symbols[SYMBOL_COUNT] = {
#define SYMBOL(api, symbol) {#symbol, sizeof #symbol - 1, API_##api},
#define API(name, spellings, ...) spellings(SYMBOL, name)
#include "common/api/table.def"
#undef API
#undef SYMBOL
};

static bool has_cuda_prefix(const char *name) {
    if (name[0] == '_' && name[1] == '_')
        name += 2;
    return (name[0] == 'c' && name[1] == 'u') || (name[0] == 'n' && name[1] == 'v');
}

/* Each release of CUDA renames these, as in __nvJitLinkCreate_13_0. */
static bool is_versioned_jit_link(const char *name) {
    const char *prefix = "__nvJitLink";
    while (*prefix && *prefix == *name)
        prefix++, name++;
    return !*prefix;
}

enum { SYMBOL_SLOTS = 4096 };

_Static_assert(SYMBOL_COUNT < SYMBOL_SLOTS / 2, "a search must soon meet a free slot");

static _Atomic uint16_t symbol_slots[SYMBOL_SLOTS]; /* a symbol's number plus 1 */

static bool is_spelled(const struct api_symbol *symbol, const char *name, size_t length) {
    if (symbol->length != length)
        return false;
    while (length && symbol->name[length - 1] == name[length - 1])
        length--;
    return !length;
}

/* The slot that holds the name, or the free one where it would go. */
static _Atomic uint16_t *symbol_slot(const char *name, size_t length) {
    uint32_t index = 0;
    for (size_t i = 0; i < length; i++)
        index = index * 33 + (uint8_t)name[i];
    for (;; index++) {
        _Atomic uint16_t *slot = &symbol_slots[index % SYMBOL_SLOTS];
        uint16_t held = *slot;
        if (!held || is_spelled(&api_symbols[held - 1], name, length))
            return slot;
    }
}

/* It needs no lock: threads that meet here go in the same order, and so write the same. */
static void fill_symbol_slots(void) {
    static atomic_bool is_filled;
    if (is_filled)
        return;
    for (int i = 0; i < SYMBOL_COUNT; i++)
        *symbol_slot(api_symbols[i].name, api_symbols[i].length) = (uint16_t)(i + 1);
    is_filled = true;
}

const struct api *api_by_symbol(const char *name) {
    if (!has_cuda_prefix(name))
        return NULL;
    size_t length = 0;
    while (((const volatile char *)name)[length]) /* or the compiler makes this a strlen */
        length++;
    if (is_versioned_jit_link(name)) {
        name += 2, length -= 2;
        while (name[length - 1] == '_' || (name[length - 1] >= '0' && name[length - 1] <= '9'))
            length--;
    }
    fill_symbol_slots();
    uint16_t held = *symbol_slot(name, length);
    return held ? &api_table[api_symbols[held - 1].api] : NULL;
}

struct api_variant api_variant_of_symbol(const char *name) {
    const struct api *api = api_by_symbol(name);
    bool has_two_forms =
        api && api->layer == LAYER_RUNTIME && (api->old_stream || api->graph == GRAPH_ADD_ANY);
    struct api_variant variant = {.version = has_two_forms ? VERSION_UNKNOWN : 0};
    for (; *name; name++) {
        if (name[0] == '_' && name[1] == 'v' && name[2])
            variant.version = (uint8_t)(name[2] - '0');
        if (name[0] == '_' && name[1] == '6')
            variant.version = VERSION_WIDE;
        variant.is_per_thread |= name[0] == '_' && name[1] == 'p' && name[2] == 't';
    }
    return variant;
}

struct api_variant api_variant_of_request(const struct api *api, int cuda_version, uint64_t flags) {
    enum { PER_THREAD_DEFAULT_STREAM = 2, CREATE_V3_SINCE = 11040, CREATE_V4_SINCE = 12050 };
    struct api_variant variant = {.is_per_thread = flags & PER_THREAD_DEFAULT_STREAM};
    if (api->v2_since && cuda_version >= api->v2_since)
        variant.version = 2;
    if (api->effect == EFFECT_CREATE_CONTEXT)
        variant.version = cuda_version >= CREATE_V4_SINCE   ? 4
                          : cuda_version >= CREATE_V3_SINCE ? 3
                                                            : 2;
    return variant;
}

const struct api *api_by_name(const char *name) {
    for (int i = 0; i < API_COUNT; i++)
        if (strcmp(api_table[i].name, name) == 0)
            return &api_table[i];
    return NULL;
}
