/* Each product launches a kernel, which takes about as long as an H100 would. */
#include "products.h"

#include "simulation.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static void *product_stream;

void standin_set_product_stream(void *stream) {
    product_stream = stream;
}

int cublasSetMathMode(void *handle, int mode) {
    *(int *)handle = mode;
    return 0;
}

int cublasGetMathMode(void *handle, int *mode) {
    *mode = *(int *)handle;
    return 0;
}

static int launch(const char *kernel, double ns) {
    standin_set_kernel_ns(2 * US + (uint64_t)ns);
    return cuLaunchKernel(standin_kernel(kernel), STANDIN_MULTIPROCESSORS, 1, 1, 256, 1, 1, 0,
                          product_stream, NULL, NULL);
}

/* A long inner size is split, and the parts are added up by a second kernel. */
static int multiply(const void *handle, double m, double n, double k, double batch, int type,
                    int compute_type, bool is_aligned) {
    enum { INVALID = 7, SPLIT_FROM = 1 << 16 };
    if (m < 0 || n < 0 || k < 0)
        return INVALID;
    bool has_tf32 = compute_type == COMPUTE_FAST_TF32 ||
                    (compute_type == COMPUTE_32F && *(const int *)handle == MATH_TF32);
    bool is_half = type == REAL_16F || type == REAL_16BF;
    const char *kernel = !is_half && !has_tf32 ? "standin_gemm_f32f32_ffma"
                         : !is_aligned         ? "standin_tensorop_gemm_align1"
                         : is_half             ? "standin_gemm_half"
                                               : "standin_gemm_tf32";
    double flops_per_ns = !is_half && !has_tf32 ? 51e3
                          : !is_aligned         ? 95e3
                          : is_half             ? 720e3
                                                : 370e3;
    double ns = 2 * m * n * k * batch / flops_per_ns,
           memory_ns =
               (is_half ? 2 : 4) * (m * k + k * n + m * n) * batch / (is_aligned ? 2800 : 700);
    int status = m && n ? launch(kernel, ns > memory_ns ? ns : memory_ns) : 0;
    return status || k < SPLIT_FROM ? status : launch("splitKreduce_kernel", ns / 4);
}

int cublasSgemm_v2(void *handle, int transposes_a, int transposes_b, int m, int n, int k,
                   const void *alpha, const void *a, int lda, const void *b, int ldb,
                   const void *beta, void *c, int ldc) {
    return multiply(handle, m, n, k, 1, REAL_32F, COMPUTE_32F, (lda | ldb | ldc) % 4 == 0);
}

int cublasGemmStridedBatchedEx(void *handle, int transposes_a, int transposes_b, int m, int n,
                               int k, const void *alpha, const void *a, int a_type, int lda,
                               long long a_stride, const void *b, int b_type, int ldb,
                               long long b_stride, const void *beta, void *c, int c_type, int ldc,
                               long long c_stride, int batch, int compute_type, int algorithm) {
    bool is_aligned = (lda | ldb | ldc) % (a_type == REAL_32F ? 4 : 8) == 0 &&
                      ((uintptr_t)a | (uintptr_t)b | (uintptr_t)c) % 16 == 0;
    return multiply(handle, m, n, k, batch, a_type, compute_type, is_aligned);
}

int cudnnBackendExecute(const char *kernel, uint64_t ns) {
    volatile int status = launch(kernel, (double)ns); /* so that this frame stays on the stack */
    return status;
}

// NOLINTEND(misc-unused-parameters)
