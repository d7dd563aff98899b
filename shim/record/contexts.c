#include "record/contexts.h"

#include "base/lock.h"
#include "record/driver.h"

enum { MAX_CONTEXTS = 256 };

/* Written with the lock, and read without. */
static struct known_context {
    _Atomic uintptr_t handle;
    struct context context;
} known[MAX_CONTEXTS];
static atomic_size_t known_count;
static atomic_uint latest_serial;

atomic_bool greens_exist;

static struct known_context *find(uintptr_t handle) {
    for (size_t i = 0, count = known_count; i < count; i++)
        if (known[i].handle == handle)
            return &known[i];
    return NULL;
}

static void remember(uintptr_t handle, struct context context) {
    lock_acquire();
    struct known_context *entry = find(handle);
    if (!entry && !(entry = find(0)) && known_count < MAX_CONTEXTS)
        entry = &known[known_count++];
    if (entry && (entry->handle != handle || context_key(entry->context) != context_key(context))) {
        entry->context = context;
        entry->handle = handle;
    }
    lock_release();
}

/* One that was not seen being made is mostly a primary context, which a runtime has retained. */
static struct context made_current(uintptr_t handle, struct context previous) {
    const struct known_context *entry = handle ? find(handle) : NULL;
    if (entry || !handle)
        return entry ? entry->context : previous;
    int device = driver_current_device();
    struct context context = device >= 0 ? (struct context){device, 0}
                                         : (struct context){previous.device, ++latest_serial};
    remember(handle, context);
    return context;
}

static void push(struct context_stack *stack, struct context context) {
    if (stack->depth < CONTEXT_STACK_DEPTH)
        stack->beneath[stack->depth] = stack->current;
    stack->depth++;
    stack->current = context;
}

static void pop(struct context_stack *stack) {
    if (stack->depth && --stack->depth < CONTEXT_STACK_DEPTH)
        stack->current = stack->beneath[stack->depth];
}

static void forget(struct context_stack *stack, uintptr_t handle) {
    lock_acquire();
    struct known_context *entry = find(handle);
    if (entry && context_key(entry->context) == context_key(stack->current))
        pop(stack);
    if (entry)
        entry->handle = 0;
    lock_release();
}

struct context contexts_of_call(const struct observation *seen, struct context current) {
    const struct api *api = seen->api;
    uintptr_t handle =
        api_names_context(api, seen->variant) ? call_argument(seen->call, api->context) : 0;
    const struct known_context *entry = handle ? find(handle) : NULL;
    return entry ? entry->context : current;
}

bool contexts_ended_by(const struct api *api, const struct call_frame *call, struct context current,
                       struct context *ended) {
    uintptr_t first = call_register(call, 1);
    const struct known_context *entry = api->object == CONTEXT && first ? find(first) : NULL;
    *ended =
        entry ? entry->context : (struct context){api->device ? (int32_t)first : current.device, 0};
    return api->object == CONTEXT ? entry != NULL : api_id(api) != API_cuDevicePrimaryCtxRelease;
}

int32_t contexts_device_argument(struct api_variant variant, const struct call_frame *call) {
    return (int32_t)call_argument(call, variant.version == 3 ? 5 : variant.version == 4 ? 4 : 3);
}

void contexts_follow(struct context_stack *stack, const struct api *api, struct api_variant variant,
                     const struct call_frame *call) {
    uintptr_t first = call_register(call, 1);
    switch (api->effect) {
    case EFFECT_SET_DEVICE:
        stack->current = (struct context){(int32_t)first, 0};
        break;
    case EFFECT_SET_CONTEXT:
        stack->current = made_current(first, stack->current);
        break;
    case EFFECT_PUSH_CONTEXT:
        push(stack, made_current(first, stack->current));
        break;
    case EFFECT_POP_CONTEXT:
        pop(stack);
        break;
    case EFFECT_CREATE_GREEN:
        greens_exist = true;
        remember(*(uintptr_t *)first, (struct context){(int32_t)call_argument(call, api->device),
                                                       ++latest_serial | GREEN_SERIAL});
        break;
    case EFFECT_CONVERT_GREEN: {
        const struct known_context *green = find(call_argument(call, 2));
        if (green)
            remember(*(uintptr_t *)first, green->context);
        break;
    }
    case EFFECT_GET_WHOLE_CONTEXT:
    case EFFECT_RETAIN_CONTEXT:
        remember(*(uintptr_t *)first, (struct context){(int32_t)call_argument(call, 2), 0});
        break;
    case EFFECT_CREATE_CONTEXT:
        push(stack, (struct context){contexts_device_argument(variant, call), ++latest_serial});
        remember(*(uintptr_t *)first, stack->current);
        break;
    case EFFECT_DESTROY_CONTEXT:
        forget(stack, first);
        break;
    default:
        break;
    }
}
