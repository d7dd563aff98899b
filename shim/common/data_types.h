/* The types of a matrix's elements, as cudaDataType numbers them. */
#pragma once

enum data_type {
    DATA_32F = 0,
    DATA_64F = 1,
    DATA_16F = 2,
    DATA_8I = 3,
    DATA_COMPLEX_32F = 4,
    DATA_COMPLEX_64F = 5,
    DATA_COMPLEX_16F = 6,
    DATA_COMPLEX_8I = 7,
    DATA_8U = 8,
    DATA_16BF = 14,
    DATA_COMPLEX_16BF = 15,
    DATA_8F_E4M3 = 28,
    DATA_8F_E5M2 = 29,
    DATA_6F_E2M3 = 31,
    DATA_6F_E3M2 = 32,
    DATA_4F = 33,
};

static inline unsigned data_type_bits(unsigned type) {
    /* clang-format off */
    switch (type) {
    case DATA_COMPLEX_64F:                                  return 128;
    case DATA_64F: case DATA_COMPLEX_32F:                   return 64;
    case DATA_16F: case DATA_16BF: case DATA_COMPLEX_8I:    return 16;
    case DATA_8I: case DATA_8U:
    case DATA_8F_E4M3: case DATA_8F_E5M2:
    case DATA_6F_E2M3: case DATA_6F_E3M2:                   return 8;
    case DATA_4F:                                           return 4;
    default:                                                return 32;
    }
    /* clang-format on */
}
