/* Copies 4,096 bytes in each step, in the form that its argument names. Without one, it lists the
 * forms. It is built against CUDA's own headers. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 4096, HALF = BYTES / 2, WIDTH = 256, ROWS = 16, ELEMENT_BYTES = 16 };

static char host[BYTES];
static char *device = (char *)0x7000;
static cudaStream_t stream;
static cudaArray_t array, level;
static CUarray driver_array;
static const char *wanted;
static int only_on_stream;

#if CUDART_VERSION >= 13000
#define FAILED_INDEX
#else
#define FAILED_INDEX &(size_t){0},
#endif

#define FORM(name, is_on_stream, call)                                                             \
    if (!wanted)                                                                                   \
        puts(name);                                                                                \
    else if (strcmp(wanted, name) == 0 && ((is_on_stream) || !only_on_stream))                     \
    call
#define COPY(function, ...) FORM(#function, 0, function(__VA_ARGS__))
#define ASYNC(function, ...) FORM(#function, 1, function(__VA_ARGS__, stream))

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void copy_by_arguments(void) {
    enum cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
    CUdeviceptr address = (CUdeviceptr)device;
    ASYNC(cudaMemcpy2DAsync, device, WIDTH, host, WIDTH, WIDTH, ROWS, up);
    COPY(cudaMemcpy2DArrayToArray, array, 1, 2, array, 3, 4, WIDTH, ROWS, cudaMemcpyDefault);
    COPY(cudaMemcpyToArray, array, 1, 2, host, BYTES, up);
    ASYNC(cudaMemcpyToArrayAsync, array, 1, 2, host, BYTES, up);
    COPY(cudaMemcpyFromArray, host, array, 1, 2, BYTES, down);
    ASYNC(cudaMemcpyFromArrayAsync, host, array, 1, 2, BYTES, down);
    COPY(cudaMemcpyArrayToArray, array, 1, 2, array, 3, 4, BYTES, cudaMemcpyDefault);
    COPY(cuMemcpyHtoA, driver_array, 1, host, BYTES);
    COPY(cuMemcpyAtoH, host, driver_array, 1, BYTES);
    COPY(cuMemcpyDtoA, driver_array, 1, address, BYTES);
    COPY(cuMemcpyAtoD, address, driver_array, 1, BYTES);
    COPY(cuMemcpyAtoA, driver_array, 1, driver_array, 2, BYTES);
    ASYNC(cuMemcpyHtoAAsync, driver_array, 1, host, BYTES);
    ASYNC(cuMemcpyAtoHAsync, host, driver_array, 1, BYTES);
#if CUDART_VERSION >= 13020
    ASYNC(cudaMemcpyWithAttributesAsync, device, host, BYTES, &(struct cudaMemcpyAttributes){0});
    ASYNC(cuMemcpyWithAttributesAsync, address, address, BYTES, &(CUmemcpyAttributes){0});
#endif
}

#define DRIVER_ENDS                                                                                \
    .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = host, .dstMemoryType = CU_MEMORYTYPE_DEVICE,   \
    .WidthInBytes = WIDTH

static void copy_by_structs(void) {
    struct cudaExtent bytes = {WIDTH, 4, 4}, elements = {WIDTH / ELEMENT_BYTES, 4, 4};
    struct cudaMemcpy3DParms linear = {.srcPtr.ptr = host, .dstPtr.ptr = device, .extent = bytes};
    struct cudaMemcpy3DParms to_array = {.srcPtr.ptr = host, .dstArray = array, .extent = elements};
    struct cudaMemcpy3DParms from_level = {.srcArray = level, .extent = elements};
    COPY(cudaMemcpy3D, &linear);
    ASYNC(cudaMemcpy3DAsync, &to_array);
    FORM("cudaMemcpy3D:level", 0, cudaMemcpy3D(&from_level));
    COPY(cudaMemcpy3DPeer, &(struct cudaMemcpy3DPeerParms){.extent = bytes});
    ASYNC(cudaMemcpy3DPeerAsync,
          &(struct cudaMemcpy3DPeerParms){.dstArray = array, .extent = elements});
    COPY(cuMemcpy2D, &(CUDA_MEMCPY2D){DRIVER_ENDS, .Height = ROWS});
    COPY(cuMemcpy2DUnaligned, &(CUDA_MEMCPY2D){DRIVER_ENDS, .Height = ROWS});
    ASYNC(cuMemcpy2DAsync, &(CUDA_MEMCPY2D){DRIVER_ENDS, .Height = ROWS});
    COPY(cuMemcpy3D, &(CUDA_MEMCPY3D){DRIVER_ENDS, .Height = 4, .Depth = 4});
    ASYNC(cuMemcpy3DAsync, &(CUDA_MEMCPY3D){DRIVER_ENDS, .Height = 4, .Depth = 4});
    COPY(cuMemcpy3DPeer, &(CUDA_MEMCPY3D_PEER){DRIVER_ENDS, .Height = 4, .Depth = 4});
    ASYNC(cuMemcpy3DPeerAsync, &(CUDA_MEMCPY3D_PEER){DRIVER_ENDS, .Height = 4, .Depth = 4});
}

#if CUDART_VERSION >= 12080
static void copy_in_batches(void) {
    void *to[] = {device, device + HALF};
    CUdeviceptr addresses[] = {(CUdeviceptr)device, (CUdeviceptr)device + HALF};
    size_t sizes[] = {HALF - 1, HALF + 1}, first = 0;
    struct cudaMemcpy3DBatchOp operations[] = {
        {.src.type = cudaMemcpyOperandTypePointer, .extent = {WIDTH, 4, 2}},
        {.dst = {cudaMemcpyOperandTypeArray, .op.array.array = array}, .extent = {16, 4, 2}}};
    CUDA_MEMCPY3D_BATCH_OP driver_operations[] = {
        {.src = {CU_MEMCPY_OPERAND_TYPE_ARRAY, .op.array.array = driver_array},
         .extent = {32, 4, 2}},
        {.src.type = CU_MEMCPY_OPERAND_TYPE_POINTER, .extent = {WIDTH, 4, 2}}};
    FORM("cudaMemcpyBatchAsync", 1,
         cudaMemcpyBatchAsync(to, (void *)to, sizes, 2, NULL, &first, 1, FAILED_INDEX stream));
    FORM("cuMemcpyBatchAsync", 1,
         cuMemcpyBatchAsync(addresses, addresses, sizes, 2, NULL, &first, 1, FAILED_INDEX stream));
    ASYNC(cudaMemcpy3DBatchAsync, 2, operations, FAILED_INDEX 0);
    ASYNC(cuMemcpy3DBatchAsync, 2, driver_operations, FAILED_INDEX 0);
#if CUDART_VERSION >= 13020
    ASYNC(cudaMemcpy3DWithAttributesAsync, &(struct cudaMemcpy3DBatchOp){.extent = {WIDTH, 4, 4}},
          0);
    ASYNC(cuMemcpy3DWithAttributesAsync, &(CUDA_MEMCPY3D_BATCH_OP){.extent = {WIDTH, 4, 4}}, 0);
#endif
#if CUDART_VERSION >= 13050
    ASYNC(cuFabricCpyBatchAsync, 2, (CUDA_FABRIC_COPY_BATCH_OP[]){{.size = 1}, {.size = BYTES - 1}},
          0);
#endif
}
#else
static void copy_in_batches(void) {}
#endif

static void copy(void) {
    copy_by_arguments();
    copy_by_structs();
    copy_in_batches();
}

int main(int count, char **arguments) {
    struct cudaChannelFormatDesc four_floats = {32, 32, 32, 32, cudaChannelFormatKindFloat};
    cudaMipmappedArray_t mipmapped;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMallocArray(&array, &four_floats, WIDTH, ROWS, 0);
    cudaMallocMipmappedArray(&mipmapped, &four_floats, (struct cudaExtent){WIDTH, 4, 4}, 1, 0);
    cudaGetMipmappedArrayLevel(&level, mipmapped, 0);
    cuArray3DCreate(&driver_array,
                    &(CUDA_ARRAY3D_DESCRIPTOR){.Format = CU_AD_FORMAT_HALF, .NumChannels = 4});
    wanted = count > 1 ? arguments[1] : NULL;
    for (int step = 0; step < (wanted ? 20 : 1); step++) {
        cudaGraph_t graph = NULL;
        only_on_stream = 0;
        copy();
        if (!wanted)
            break;
        only_on_stream = 1;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        copy();
        cudaStreamEndCapture(stream, &graph);
        cudaLaunchHostFunc(stream, NULL, NULL);
    }
    return 0;
}
