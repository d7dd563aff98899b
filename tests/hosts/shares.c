/* Two contexts that MPS confines to some of the multiprocessors. The argument is the number of
 * blocks in the smaller one. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdlib.h>

static CUcontext context_of(unsigned multiprocessors) {
    CUcontext context;
    CUexecAffinityParam share = {CU_EXEC_AFFINITY_TYPE_SM_COUNT, {{multiprocessors}}};
    cuCtxCreate_v4(&context,
                   &(CUctxCreateParams){.execAffinityParams = &share, .numExecAffinityParams = 1},
                   0, 0);
    return context;
}

static void launch(CUcontext context, unsigned blocks) {
    static int us = 100;
    cuCtxSetCurrent(context);
    cudaLaunchKernelExC(&(cudaLaunchConfig_t){.gridDim = {blocks, 1, 1}, .blockDim = {256, 1, 1}},
                        &us, NULL);
    cudaStreamSynchronize(NULL);
}

int main(int count, char **arguments) {
    CUcontext large = context_of(116), small = context_of(16);
    for (int step = 0; step < 50 && count == 2; step++) {
        launch(large, 4 * 116);
        launch(small, (unsigned)strtol(arguments[1], NULL, 10));
    }
    return 0;
}
