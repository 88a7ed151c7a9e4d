/* The few calls of cuBLASLt that the FP8 products make, for the emulator. */
#ifndef EROS_KERNELS_EMULATOR_CUBLASLT_H
#define EROS_KERNELS_EMULATOR_CUBLASLT_H

#include <cublas_v2.h>

using cublasLtHandle_t = struct emulated_cublas_lt *;
using cublasLtMatmulDesc_t = struct emulated_product *;
using cublasLtMatrixLayout_t = struct emulated_layout *;
struct cublasLtMatmulAlgo_t;

enum cublasLtMatmulDescAttributes_t {
    CUBLASLT_MATMUL_DESC_TRANSA
};

#endif
