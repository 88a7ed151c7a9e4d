/*
 * As much of CUDA as cuda/ uses, on the CPU, so that tests execute the real kernels and their host
 * code. Each thread of a block is a fiber, and work is put off for as long as CUDA's rules allow.
 * tests/kernels/emulator.cc has the mistakes that it shows. It says nothing of speed, or of races
 * between blocks.
 */
#ifndef EROS_KERNELS_EMULATOR_CUDA_RUNTIME_H
#define EROS_KERNELS_EMULATOR_CUDA_RUNTIME_H

#include <algorithm>
#include <functional>
#include <math.h>
#include <stdint.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's

#define CUDART_VERSION 12080

#define __global__
#define __device__
#define __constant__
#define __grid_constant__
#define __shared__ static /* blocks run one at a time */
#define __launch_bounds__(...)

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz)
    {
    }
};

struct alignas(8) float2 {
    float x, y;
};

struct alignas(16) float4 {
    float x, y, z, w;
};

struct alignas(8) uint2 {
    unsigned x, y;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidConfiguration,
    cudaErrorInvalidDevicePointer,
    cudaErrorIllegalAddress,
    cudaErrorLaunchFailure,
    cudaErrorStreamCaptureUnsupported,
};

enum cudaMemcpyKind {
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
};

enum cudaDataType {
    CUDA_R_32F,
    CUDA_R_16BF,
    CUDA_R_8F_E4M3,
};

enum cudaStreamCaptureMode {
    cudaStreamCaptureModeThreadLocal
};

constexpr unsigned cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2;
using cudaStream_t = struct emulated_stream *;
using cudaEvent_t = struct emulated_event *;
using cudaGraph_t = struct emulated_graph *;
using cudaGraphExec_t = struct emulated_graph *;

struct cudaDeviceProp {
    char name[256];
    int major, minor;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

const char *cudaGetErrorString(cudaError_t status);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *card, int index);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
cudaError_t cudaMallocHost(void **memory, size_t bytes);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaMemGetInfo(size_t *spare, size_t *total);
cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);

namespace emulator
{
bool is_device_memory(const void *memory, size_t bytes);
/* Whether a word is an address in this process that no allocation on the card holds. */
bool is_foreign_address(uintptr_t word);
/* Lets `work` touch device memory, and then looks for stray writes. */
cudaError_t with_device_memory(const std::function<cudaError_t()> &work);
/* Whether a stream's work is being recorded, when CUDA allows no wait and no allocation. */
bool is_capturing();
/* Only `work` can touch device memory. Its failure is reported by every later wait. */
cudaError_t enqueue(cudaStream_t stream, std::function<cudaError_t()> work);
cudaError_t enqueue_grid(const cudaLaunchConfig_t &config, std::function<void()> thread);
unsigned lane();
/* Waits for the warp, then gives the `bits` that `source_lane` passed. */
uint32_t exchange(uint32_t bits, unsigned source_lane);

template <typename To, typename From> To same_bits(From from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

/* Padding may hold old addresses, so this needs a compiler that can clear it. */
template <typename T> bool holds_foreign_address([[maybe_unused]] T argument)
{
#if __has_builtin(__builtin_clear_padding)
    uintptr_t words[sizeof(T) / sizeof(uintptr_t) + 1] = {};
    __builtin_clear_padding(&argument);
    memcpy(words, &argument, sizeof(T));
    return std::any_of(std::begin(words), std::end(words), is_foreign_address);
#else
    return false;
#endif
}
} // namespace emulator

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments... arguments)
{
    if ((emulator::holds_foreign_address<Parameters>(arguments) || ...))
        return cudaErrorInvalidDevicePointer;
    return emulator::enqueue_grid(*config, [=] { kernel(arguments...); });
}

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();

inline void __syncwarp(unsigned = 0)
{
    emulator::exchange(0, 0);
}

template <typename T> T __shfl_sync(unsigned, T value, int source_lane)
{
    return emulator::same_bits<T>(
        emulator::exchange(emulator::same_bits<uint32_t>(value), source_lane & 31));
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, int distance)
{
    return __shfl_sync(mask, value, static_cast<int>(emulator::lane()) ^ distance);
}

template <typename T> T atomicAdd(T *address, T value)
{
    T old = *address;
    *address += value;
    return old;
}

template <typename T> T atomicCAS(T *address, T expected, T value)
{
    T old = *address;
    *address = old == expected ? value : old;
    return old;
}

using std::max;
using std::min;

#define __expf expf
#define __uint_as_float emulator::same_bits<float, uint32_t>
#define __float_as_uint emulator::same_bits<uint32_t, float>

inline float rsqrtf(float x)
{
    return 1.0f / sqrtf(x);
}

// NOLINTEND(bugprone-reserved-identifier)

#endif
