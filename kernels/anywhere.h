/* Marks arithmetic that a kernel and its CPU reference have in common. */
#pragma once

#ifdef __CUDACC__
#define ANYWHERE static inline __host__ __device__
#else
#define ANYWHERE static inline
#endif
