/* cuBLAS is loaded when a card is opened, so that a run on the CPU neither needs nor maps it. */
#ifndef EROS_KERNELS_CUDA_CUBLAS_CUH
#define EROS_KERNELS_CUDA_CUBLAS_CUH

#include <cublasLt.h>
#include <cublas_v2.h>

struct cublas_api {
    cublasStatus_t (*create)(cublasHandle_t *);
    cublasStatus_t (*destroy)(cublasHandle_t);
    cublasStatus_t (*set_stream)(cublasHandle_t, cudaStream_t);
    cublasStatus_t (*set_workspace)(cublasHandle_t, void *, size_t);
    const char *(*status_text)(cublasStatus_t);
    /* cublasGemmStridedBatchedEx */
    cublasStatus_t (*gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,
                           int k, const void *alpha, const void *a, cudaDataType, int lda,
                           long long a_step, const void *b, cudaDataType, int ldb, long long b_step,
                           const void *beta, void *c, cudaDataType, int ldc, long long c_step,
                           int batches, cublasComputeType_t, cublasGemmAlgo_t);

    /* Only cuBLASLt multiplies in FP8. cuBLAS brings it along, and shares its handle with it. */
    cublasStatus_t (*create_product)(cublasLtMatmulDesc_t *, cublasComputeType_t, cudaDataType);
    cublasStatus_t (*set_product)(cublasLtMatmulDesc_t, cublasLtMatmulDescAttributes_t,
                                  const void *, size_t);
    cublasStatus_t (*destroy_product)(cublasLtMatmulDesc_t);
    cublasStatus_t (*create_layout)(cublasLtMatrixLayout_t *, cudaDataType, uint64_t rows,
                                    uint64_t columns, int64_t leading);
    cublasStatus_t (*destroy_layout)(cublasLtMatrixLayout_t);
    /* cublasLtMatmul */
    cublasStatus_t (*multiply)(cublasLtHandle_t, cublasLtMatmulDesc_t, const void *alpha,
                               const void *a, cublasLtMatrixLayout_t, const void *b,
                               cublasLtMatrixLayout_t, const void *beta, const void *c,
                               cublasLtMatrixLayout_t, void *d, cublasLtMatrixLayout_t,
                               const cublasLtMatmulAlgo_t *, void *workspace, size_t bytes,
                               cudaStream_t);
};

/* NULL, or why it could not be loaded. */
const char *cublas_load(cublas_api *api);

#endif
