/* The few calls of cuBLAS that the kernels make, for the emulator. */
#ifndef EROS_KERNELS_EMULATOR_CUBLAS_V2_H
#define EROS_KERNELS_EMULATOR_CUBLAS_V2_H

#include <cuda_runtime.h>

using cublasHandle_t = struct emulated_cublas *;

enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS,
    CUBLAS_STATUS_INVALID_VALUE,
};

enum cublasOperation_t {
    CUBLAS_OP_N,
    CUBLAS_OP_T,
};

enum cublasComputeType_t {
    CUBLAS_COMPUTE_32F
};
enum cublasGemmAlgo_t {
    CUBLAS_GEMM_DEFAULT
};

#endif
