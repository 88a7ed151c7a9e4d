#include "kernels/cuda/backend.cuh"

#include <stdio.h>
#include <stdlib.h>

bool cuda_ok(struct device *device, cudaError_t status, const char *doing)
{
    if (status != cudaSuccess)
        device_fail(device, "CUDA failed while %s: %s", doing, cudaGetErrorString(status));
    return status == cudaSuccess;
}

static bool find_card(struct device *device)
{
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        device_fail(device, "no NVIDIA driver is installed");
        return false;
    }
    cudaDeviceProp card;
    if (!cuda_ok(device, cudaGetDeviceProperties(&card, 0), "looking for a card"))
        return false;
    snprintf(device->name, sizeof device->name, "%s", card.name);
    int capability = 10 * card.major + card.minor;
    device->has_bf16 = capability >= 80;
    device->has_fp8 = capability >= 89;
    return true;
}

/* With a workspace of ours, cuBLAS allocates nothing while its work is being recorded. */
static void start_cublas(struct device *device, cuda_state *cuda)
{
    if (const char *problem = cublas_load(&cuda->cublas))
        return device_fail(device, "cannot load cuBLAS: %s", problem);
    if (!cuda_ok(device, cudaMalloc(&cuda->workspace, CUBLAS_WORKSPACE_BYTES), "starting cuBLAS"))
        return;
    cublasStatus_t status = cuda->cublas.create(&cuda->blas);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cuda->cublas.set_stream(cuda->blas, cuda->stream);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cuda->cublas.set_workspace(cuda->blas, cuda->workspace, CUBLAS_WORKSPACE_BYTES);
    if (status != CUBLAS_STATUS_SUCCESS)
        device_fail(device, "cannot start cuBLAS: %s", cuda->cublas.status_text(status));
}

static void open_card(struct device *device)
{
    device->state = calloc(1, sizeof(cuda_state));
    cuda_state *cuda = cuda_of(device);
    if (!cuda)
        return device_fail(device, "out of memory");
    if (!find_card(device) ||
        !cuda_ok(device, cudaStreamCreateWithFlags(&cuda->stream, cudaStreamNonBlocking),
                 "opening the card"))
        return;
    start_cublas(device, cuda);
    cuda_uploads_open(device);
}

const char *device_cuda_lacks(void)
{
    static char lack[128];
    const int major = CUDART_VERSION / 1000;
    int driver = 0;
    cublas_api cublas;
    if (cublas_load(&cublas))
        snprintf(lack, sizeof lack, "it lacks libcublas.so.%d, which comes with the CUDA Toolkit",
                 major);
    else if (cudaDriverGetVersion(&driver) != cudaSuccess || driver / 1000 < major)
        snprintf(lack, sizeof lack, "it lacks an NVIDIA driver that runs CUDA %d", major);
    else
        return nullptr;
    return lack;
}

static void close_card(struct device *device)
{
    cuda_state *cuda = cuda_of(device);
    if (cuda && cuda->stream) {
        cudaStreamSynchronize(cuda->stream);
        cuda_recordings_free(device);
        cuda_uploads_close(device);
        if (cuda->blas)
            cuda->cublas.destroy(cuda->blas);
        cudaFree(cuda->workspace);
        cudaStreamDestroy(cuda->stream);
    }
    free(cuda);
}

static void finish(struct device *device)
{
    cuda_ok(device, cudaStreamSynchronize(cuda_of(device)->stream), "running kernels");
}

static void zero(struct device *device, void *memory, size_t bytes)
{
    cuda_ok(device, cudaMemsetAsync(memory, 0, bytes, cuda_of(device)->stream), "clearing memory");
}

static void *allocate(struct device *device, size_t bytes)
{
    void *memory = nullptr;
    cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation || !cuda_ok(device, status, "allocating"))
        return nullptr;
    zero(device, memory, bytes);
    return memory;
}

static void release(struct device *device, void *memory, size_t)
{
    finish(device);
    cuda_ok(device, cudaFree(memory), "freeing memory");
}

static size_t spare_bytes(struct device *device)
{
    size_t spare = 0, total = 0;
    cuda_ok(device, cudaMemGetInfo(&spare, &total), "measuring memory");
    return spare;
}

static void download(struct device *device, void *host, const void *from, size_t bytes)
{
    cudaStream_t stream = cuda_of(device)->stream;
    cuda_ok(device, cudaMemcpyAsync(host, from, bytes, cudaMemcpyDeviceToHost, stream), "copying");
    finish(device);
}

static void copy(struct device *device, void *to, const void *from, size_t bytes)
{
    cudaStream_t stream = cuda_of(device)->stream;
    cuda_ok(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream), "copying");
}

#define CUDA_ENTRY(name) cuda_##name,

const struct backend *backend_cuda(void)
{
    static const struct backend backend = {
        open_card, close_card, allocate, release, spare_bytes, cuda_upload,
        download,  copy,       zero,     finish,  cuda_replay, ALL_OPS(CUDA_ENTRY)};
    return &backend;
}
