/* The sets of ABI names that an API can have. Each expands to X(api, symbol) for every name. */
#pragma once

/* clang-format off */
#define PLAIN(X, n)    X(n, n)
#define PTDS(X, n)     X(n, n) X(n, n##_ptds)
#define PTSZ(X, n)     X(n, n) X(n, n##_ptsz)
#define ONLY_V2(X, n)  X(n, n##_v2)
#define V2(X, n)       X(n, n) X(n, n##_v2)
#define V3(X, n)       V2(X, n) X(n, n##_v3)
#define V4(X, n)       V3(X, n) X(n, n##_v4)
#define V2_PTDS(X, n)  V2(X, n) X(n, n##_v2_ptds)
#define V2_PTSZ(X, n)  V2(X, n) X(n, n##_v2_ptsz)
#define ALL_PTSZ(X, n) V2_PTSZ(X, n) X(n, n##_ptsz)
#define V3_PTSZ(X, n)  ALL_PTSZ(X, n) X(n, n##_v3) X(n, n##_v3_ptsz)
#define WIDE(X, n)     X(n, n) X(n, n##_64)
#define V2_WIDE(X, n)  X(n, n##_v2) X(n, n##_v2_64)
#define CHEVRON(X, n)  PTSZ(X, n) X(n, __##n) X(n, __##n##_ptsz)
/* clang-format on */
