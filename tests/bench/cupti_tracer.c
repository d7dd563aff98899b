/* A peer for the benchmark: CUPTI's activity tracing, with its records thrown away. The driver
 * loads it by CUDA_INJECTION64_PATH. */
#include <cupti.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 8 << 20 };

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used) {
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

int InitializeInjection(void);
int InitializeInjection(void) {
    if (cuptiActivityRegisterCallbacks(give_buffer, take_buffer) != CUPTI_SUCCESS ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_RUNTIME) != CUPTI_SUCCESS ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DRIVER) != CUPTI_SUCCESS)
        abort();
    return 1;
}
