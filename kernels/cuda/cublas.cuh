/* cuBLAS is loaded when a card is opened, so that a run on the CPU neither needs nor maps it. */
#ifndef EROS_KERNELS_CUDA_CUBLAS_CUH
#define EROS_KERNELS_CUDA_CUBLAS_CUH

#include <cublas_v2.h>

struct cublas_api {
    cublasStatus_t (*create)(cublasHandle_t *);
    cublasStatus_t (*destroy)(cublasHandle_t);
    cublasStatus_t (*set_stream)(cublasHandle_t, cudaStream_t);
    const char *(*status_text)(cublasStatus_t);
    /* cublasGemmStridedBatchedEx */
    cublasStatus_t (*gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,
                           int k, const void *alpha, const void *a, cudaDataType, int lda,
                           long long a_step, const void *b, cudaDataType, int ldb, long long b_step,
                           const void *beta, void *c, cudaDataType, int ldc, long long c_step,
                           int batches, cublasComputeType_t, cublasGemmAlgo_t);
};

/* NULL, or why it could not be loaded. */
const char *cublas_load(cublas_api *api);

#endif
