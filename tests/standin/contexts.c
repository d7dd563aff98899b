/* The stand-in's contexts. A device's primary context is current until another is chosen. */
#include <stdio.h>
#include <stdlib.h>

#include "simulation.h"

enum { STACK_DEPTH = 64 };

struct context {
    int device;
};

static struct context primaries[STANDIN_DEVICES];
static _Thread_local struct context *stack[STACK_DEPTH] = {primaries};
static _Thread_local size_t top;

int cuDevicePrimaryCtxRetain(void **context, int device) {
    primaries[device].device = device;
    *context = &primaries[device];
    return 0;
}

int cuCtxGetDevice(int *device) {
    *device = stack[top]->device;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    (void)device;
    snprintf(name, (size_t)size, "Simulated GPU");
    return 0;
}

/* The first device is the card that CUDA_VISIBLE_DEVICES names. */
int cuDeviceGetUuid_v2(char uuid[16], int device) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    snprintf(uuid, 16, "%ld", device + (visible ? strtol(visible, NULL, 10) : 0));
    return 0;
}

int cuCtxGetCurrent(void **context) {
    *context = stack[top];
    return 0;
}

int cuCtxSetCurrent(void *context) {
    stack[top] = context;
    return 0;
}

int cuCtxPushCurrent_v2(void *context) {
    stack[++top] = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    *context = stack[top--];
    return 0;
}

int cuCtxCreate_v2(void **handle, unsigned flags, int device) {
    (void)flags;
    struct context *context = *handle = malloc(sizeof *context);
    if (!context)
        return OUT_OF_MEMORY;
    context->device = device;
    simulation_charge(MS);
    return cuCtxPushCurrent_v2(context);
}

int cuCtxDestroy_v2(void *context) {
    top -= stack[top] == context;
    return simulation_destroy(context, MS);
}

int cuCtxGetId(void *context, unsigned long long *id) {
    *id = (uintptr_t)context;
    return 0;
}

int cuStreamGetCtx(void *stream, void **context) {
    (void)stream;
    return cuCtxGetCurrent(context);
}
