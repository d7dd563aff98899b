/* A product through cuBLASLt, whose descriptors are the real library's: M N K BATCH TYPE
 * COMPUTE_TYPE TRANSPOSES_A ORDER. As a PLUGIN, this stands in for the product alone, which needs a
 * GPU. */
#include <dlfcn.h>

#include "host.h"

typedef int getter(void *descriptor, int attribute, void *value, size_t size, size_t *written);
getter cublasLtMatmulDescGetAttribute, cublasLtMatrixLayoutGetAttribute;
int cublasLtMatmul(void *handle, void *product, void *alpha, void *a, void *a_layout, void *b,
                   void *b_layout, void *beta, void *c, void *c_layout, void *d, void *d_layout,
                   void *algorithm, void *workspace, size_t workspace_bytes, void *stream);

#ifdef PLUGIN
#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifndef WITHOUT_GETTERS
#define FORWARD(name)                                                                              \
    int name(void *descriptor, int attribute, void *value, size_t size, size_t *written) {         \
        return ((getter *)dlsym(RTLD_NEXT, #name))(descriptor, attribute, value, size, written);   \
    }
FORWARD(cublasLtMatmulDescGetAttribute)
FORWARD(cublasLtMatrixLayoutGetAttribute)
#endif

int cublasLtMatmul(void *handle, void *product, void *alpha, void *a, void *a_layout, void *b,
                   void *b_layout, void *beta, void *c, void *c_layout, void *d, void *d_layout,
                   void *algorithm, void *workspace, size_t workspace_bytes, void *stream) {
    return cuLaunchKernel(standin_kernel("nvjet"), 132, 1, 1, 256, 1, 1, 0, stream, NULL, NULL);
}
#else
int cublasLtMatmulDescCreate(void **product, int compute_type, int scale_type);
int cublasLtMatmulDescSetAttribute(void *product, int attribute, const void *value, size_t size);
int cublasLtMatrixLayoutCreate(void **layout, int type, uint64_t rows, uint64_t columns,
                               int64_t leading);
int cublasLtMatrixLayoutSetAttribute(void *layout, int attribute, const void *value, size_t size);

enum { M = 1, N, K, BATCH, TYPE, COMPUTE_TYPE, TRANSPOSES_A, ORDER, WORDS };

static int given[WORDS];

static void *layout_of(int rows, int columns) {
    enum { ATTRIBUTE_ORDER = 1, ATTRIBUTE_BATCH = 5 };
    void *layout;
    REQUIRE(!cublasLtMatrixLayoutCreate(&layout, given[TYPE], (uint64_t)rows, (uint64_t)columns,
                                        given[ORDER] ? columns : rows));
    REQUIRE(!cublasLtMatrixLayoutSetAttribute(layout, ATTRIBUTE_ORDER, &given[ORDER], sizeof(int)));
    REQUIRE(!cublasLtMatrixLayoutSetAttribute(layout, ATTRIBUTE_BATCH, &given[BATCH], sizeof(int)));
    return layout;
}

int main(int count, char **arguments) {
    enum { ATTRIBUTE_TRANSPOSES_A = 3 };
    REQUIRE(count == WORDS);
    for (int i = 1; i < WORDS; i++)
        given[i] = (int)strtol(arguments[i], NULL, 10);
    void *product,
        *b = layout_of(given[K], given[N]), *d = layout_of(given[M], given[N]),
        *a = given[TRANSPOSES_A] ? layout_of(given[K], given[M]) : layout_of(given[M], given[K]);
    REQUIRE(!cublasLtMatmulDescCreate(&product, given[COMPUTE_TYPE], 0));
    REQUIRE(!cublasLtMatmulDescSetAttribute(product, ATTRIBUTE_TRANSPOSES_A, &given[TRANSPOSES_A],
                                            sizeof(int)));
    for (int i = 0; i < 3; i++)
        REQUIRE(!cublasLtMatmul(0, product, 0, 0, a, 0, b, 0, 0, d, 0, d, 0, 0, 0, 0));
    return 0;
}
#endif
