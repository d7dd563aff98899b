/* The stand-in's matrix products, with cuBLAS's own signatures in plain types. */
#pragma once

#include "standin.h"

enum { REAL_32F, REAL_64F, REAL_16F, REAL_16BF = 14 };
enum { COMPUTE_32F = 68, COMPUTE_32F_PEDANTIC, COMPUTE_FAST_TF32 = 77, MATH_TF32 = 3 };

/* A handle is the address of an int, which holds its math mode. */
int cublasSetMathMode(void *handle, int mode);
int cublasGetMathMode(void *handle, int *mode);
int cublasSgemm_v2(void *handle, int transposes_a, int transposes_b, int m, int n, int k,
                   const void *alpha, const void *a, int lda, const void *b, int ldb,
                   const void *beta, void *c, int ldc);
int cublasGemmStridedBatchedEx(void *handle, int transposes_a, int transposes_b, int m, int n,
                               int k, const void *alpha, const void *a, int a_type, int lda,
                               long long a_stride, const void *b, int b_type, int ldb,
                               long long b_stride, const void *beta, void *c, int c_type, int ldc,
                               long long c_stride, int batch, int compute_type, int algorithm);

/* Launches a kernel from within cuDNN. The real one takes other arguments. */
int cudnnBackendExecute(const char *kernel, uint64_t ns);

/* The stream of all later products. */
void standin_set_product_stream(void *stream);
