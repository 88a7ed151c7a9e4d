/*
 * The emulated card and its memory. Allocations lie in one range that the host
 * cannot touch, between margins of NaN: a stray read poisons the result, and a stray write is found
 * at the next wait.
 */
#include <cuda_runtime.h>

#include <map>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

namespace
{
constexpr size_t CAPACITY = size_t{8} << 30;
constexpr size_t MARGIN = 256;
constexpr char POISON = '\xff';

char *const arena = static_cast<char *>(
    mmap(nullptr, CAPACITY, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
std::map<const char *, size_t> allocations;

size_t used_bytes()
{
    if (allocations.empty())
        return 0;
    auto [start, bytes] = *allocations.rbegin();
    return (start - arena + bytes + 2 * MARGIN - 1) / MARGIN * MARGIN;
}

bool margin_intact(const char *margin)
{
    return std::all_of(margin, margin + MARGIN, [](char byte) { return byte == POISON; });
}

struct memory_access {
    memory_access()
    {
        mprotect(arena, used_bytes(), PROT_READ | PROT_WRITE);
    }

    ~memory_access()
    {
        mprotect(arena, used_bytes(), PROT_NONE);
    }
};
} // namespace

bool emulator::is_device_memory(const void *memory, size_t bytes)
{
    const char *at = static_cast<const char *>(memory);
    auto after = allocations.upper_bound(at);
    if (after == allocations.begin())
        return false;
    auto [start, size] = *std::prev(after);
    return at + bytes <= start + size;
}

/* Lower words are more likely two small integers, and AddressSanitizer maps them all. */
bool emulator::is_foreign_address(uintptr_t word)
{
    const char *at = same_bits<const char *>(word);
    unsigned char resident;
    return word >= uintptr_t{1} << 46 && !is_device_memory(at, 0) &&
           mincore(const_cast<char *>(at) - word % getpagesize(), 1, &resident) == 0;
}

cudaError_t emulator::with_device_memory(const std::function<cudaError_t()> &work)
{
    memory_access access;
    cudaError_t status = work();
    for (auto [start, bytes] : allocations)
        if (!margin_intact(start - MARGIN) || !margin_intact(start + bytes))
            return cudaErrorIllegalAddress;
    return status;
}

const char *cudaGetErrorString(cudaError_t status)
{
    static const char *const texts[] = {
        "no error",
        "invalid argument",
        "out of memory",
        "invalid configuration argument",
        "a kernel was given host memory, or freed memory",
        "a kernel wrote outside its allocation",
        "the threads of a warp wait at different barriers",
        "operation not permitted when stream is capturing",
    };
    return texts[status];
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *card, int)
{
    snprintf(card->name, sizeof card->name, "emulated CUDA");
    card->major = 12;
    card->minor = 0;
    return arena == MAP_FAILED ? cudaErrorMemoryAllocation : cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes)
{
    *memory = malloc(bytes);
    return *memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeHost(void *memory)
{
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    if (emulator::is_capturing())
        return cudaErrorStreamCaptureUnsupported;
    if (used_bytes() + bytes + 3 * MARGIN > CAPACITY)
        return cudaErrorMemoryAllocation;
    char *start = arena + used_bytes() + MARGIN;
    allocations[start] = bytes;
    memory_access access;
    memset(start - MARGIN, POISON, bytes + 2 * MARGIN);
    *memory = start;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    return allocations.erase(static_cast<char *>(memory)) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemGetInfo(size_t *spare, size_t *total)
{
    *spare = CAPACITY - used_bytes();
    *total = CAPACITY;
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t stream)
{
    if (!emulator::is_device_memory(memory, bytes))
        return cudaErrorInvalidValue;
    return emulator::enqueue(stream, [=] {
        memset(memory, byte, bytes);
        return cudaSuccess;
    });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    if (emulator::is_device_memory(to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
        emulator::is_device_memory(from, bytes) != (kind != cudaMemcpyHostToDevice))
        return cudaErrorInvalidValue;
    return emulator::enqueue(stream, [=] {
        memcpy(to, from, bytes);
        return cudaSuccess;
    });
}
