#include "kernels/cuda/backend.cuh"

/* cuBLAS is column-major, so it is asked for the transpose of c, which is b's times a's. */
void cuda_matmul_of(struct device *device, const struct matmul *op, cudaDataType inputs,
                    cudaDataType output)
{
    cuda_state *cuda = cuda_of(device);
    struct matmul p = matmul_complete(*op);
    if (p.m == 0 || p.n == 0)
        return;
    float keep = p.accumulate ? 1.0f : 0.0f;
    cublasStatus_t status = cuda->cublas.gemm(
        cuda->blas, p.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
        p.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, p.n, p.m, p.k, &p.scale, p.b, inputs, p.b_stride,
        static_cast<long long>(p.b_step), p.a, inputs, p.a_stride, static_cast<long long>(p.a_step),
        &keep, p.c, output, p.c_stride, static_cast<long long>(p.c_step), p.batches,
        CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    if (status != CUBLAS_STATUS_SUCCESS)
        device_fail(device, "cuBLAS failed on a product of %d by %d by %d: %s", p.m, p.k, p.n,
                    cuda->cublas.status_text(status));
}

void cuda_matmul(struct device *device, const struct matmul *op)
{
    cuda_matmul_of(device, op, CUDA_R_32F);
}
