/*
 * Helpers for the CUDA back end. The host compiler also builds these files, against emulator/, so
 * they use launch() in place of the syntax that only nvcc reads.
 */
#ifndef EROS_KERNELS_CUDA_BACKEND_CUH
#define EROS_KERNELS_CUDA_BACKEND_CUH

#include <cuda_runtime.h>

#include "kernels/backend.h"
#include "kernels/cuda/cublas.cuh"

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr unsigned ALL_LANES = 0xffffffffu;

struct cuda_state {
    cudaStream_t stream;
    cublas_api cublas;
    cublasHandle_t blas;
    void *workspace; /* cuBLAS's, of CUBLAS_WORKSPACE_BYTES */
    struct upload_ring *uploads;
    struct recording *recordings;
};

/* What NVIDIA recommends for Hopper and Blackwell. */
constexpr size_t CUBLAS_WORKSPACE_BYTES = size_t{32} << 20;

inline cuda_state *cuda_of(struct device *device)
{
    return static_cast<cuda_state *>(device->state);
}

/* Turns a failure into the device's fault. */
bool cuda_ok(struct device *device, cudaError_t status, const char *doing);

/* In upload.cu. */
void cuda_uploads_open(struct device *device);
void cuda_uploads_close(struct device *device);
void cuda_upload(struct device *device, const upload *pieces, size_t count);

/* In replay.cu. */
void cuda_replay(struct device *device, replay *replay, void (*queue)(void *), void *context);
void cuda_recordings_free(struct device *device);

/* Like cuda_matmul, but `a` and `b` point at elements of `inputs`, and `c` at those of `output`.
 * Sums are always FP32. */
void cuda_matmul_of(struct device *device, const struct matmul *op, cudaDataType inputs,
                    cudaDataType output = CUDA_R_32F);

inline unsigned blocks_for(size_t items, size_t per_block = BLOCK)
{
    return static_cast<unsigned>((items + per_block - 1) / per_block);
}

struct launch_shape {
    dim3 grid;
    dim3 block = BLOCK;
};

inline launch_shape warp_each(size_t rows)
{
    return {blocks_for(rows, BLOCK / WARP)};
}

/* An empty grid is no error. */
template <typename... Parameters, typename... Arguments>
void launch(struct device *device, void (*kernel)(Parameters...), launch_shape shape,
            Arguments... arguments)
{
    if (shape.grid.x == 0 || shape.grid.y == 0 || shape.grid.z == 0)
        return;
    cudaLaunchConfig_t config = {};
    config.gridDim = shape.grid;
    config.blockDim = shape.block;
    config.stream = cuda_of(device)->stream;
    cuda_ok(device, cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

__device__ inline size_t thread_index()
{
    return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline int lane_index()
{
    return static_cast<int>(threadIdx.x % WARP);
}

/* Every thread must call these, and every thread gets the result. */
__device__ inline float warp_sum(float value)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

__device__ inline float warp_max(float value)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

/* Gives lane i of every warp the value of warp i, or `missing` past the last warp. */
__device__ inline float across_warps(float value, float missing)
{
    __shared__ float of_warp[WARP];
    unsigned lane = threadIdx.x % WARP;
    if (lane == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = lane < blockDim.x / WARP ? of_warp[lane] : missing;
    __syncthreads();
    return value;
}

/* For one-dimensional blocks of whole warps. */
__device__ inline float block_sum(float value)
{
    return warp_sum(across_warps(warp_sum(value), 0.0f));
}

__device__ inline float block_max(float value)
{
    return warp_max(across_warps(warp_max(value), -INFINITY));
}

#endif
