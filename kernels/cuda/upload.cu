/*
 * Uploads that do not wait for the card. The host packs the pieces into a slot of pinned memory,
 * and a stream of its own carries the slot to the card while earlier steps still run. When the
 * upload's turn comes in the main stream, one kernel moves the pieces to their places.
 *
 * The slots are used in a ring. The host waits only if it is a whole ring ahead, which also bounds
 * the queued work that a request to stop must wait for.
 */
#include "kernels/cuda/backend.cuh"

#include <initializer_list>
#include <stdlib.h>
#include <string.h>

constexpr size_t SLOTS = 16, SLOT_BYTES = size_t{1} << 20, SLOT_PIECES = 16;

struct upload_ring {
    cudaStream_t stream;
    char *pinned, *on_card;
    cudaEvent_t arrived[SLOTS], delivered[SLOTS];
    size_t sent;
};

namespace
{
constexpr size_t UNIT = sizeof(uint4); /* what a thread moves, and what a piece is aligned to */

struct packed_piece {
    char *to;
    const char *from; /* in the slot on the card */
    size_t bytes;
};

struct packed_pieces {
    packed_piece at[SLOT_PIECES];
};

struct slot {
    size_t index;
    packed_pieces pieces;
    unsigned count;
    size_t bytes, longest;
};

/* The grid's y is the piece. */
__global__ void deliver_kernel(const __grid_constant__ packed_pieces pieces)
{
    const packed_piece &piece = pieces.at[blockIdx.y];
    size_t first = thread_index() * UNIT;
    if (first + UNIT <= piece.bytes && reinterpret_cast<uintptr_t>(piece.to) % UNIT == 0) {
        *reinterpret_cast<uint4 *>(piece.to + first) =
            *reinterpret_cast<const uint4 *>(piece.from + first);
        return;
    }
    for (size_t i = first; i < min(first + UNIT, piece.bytes); i++)
        piece.to[i] = piece.from[i];
}

bool ok(struct device *device, cudaError_t status)
{
    return cuda_ok(device, status, "uploading");
}

slot take_slot(struct device *device)
{
    upload_ring *ring = cuda_of(device)->uploads;
    slot taken = {};
    taken.index = ring->sent++ % SLOTS;
    ok(device, cudaEventSynchronize(ring->delivered[taken.index]));
    return taken;
}

/* Packs as much of the piece as the slot has room for, and takes that off the piece. */
void pack(const upload_ring *ring, slot &slot, upload &piece)
{
    size_t bytes = min(piece.bytes, SLOT_BYTES - slot.bytes);
    size_t offset = slot.index * SLOT_BYTES + slot.bytes;
    char *to = static_cast<char *>(piece.to);
    memcpy(ring->pinned + offset, piece.host, bytes);
    slot.pieces.at[slot.count++] = {to, ring->on_card + offset, bytes};
    slot.bytes += (bytes + UNIT - 1) / UNIT * UNIT;
    slot.longest = max(slot.longest, bytes);
    piece = {to + bytes, static_cast<const char *>(piece.host) + bytes, piece.bytes - bytes};
}

void send(struct device *device, const slot &slot)
{
    cudaStream_t work = cuda_of(device)->stream;
    const upload_ring *ring = cuda_of(device)->uploads;
    size_t offset = slot.index * SLOT_BYTES;
    if (!ok(device, cudaMemcpyAsync(ring->on_card + offset, ring->pinned + offset, slot.bytes,
                                    cudaMemcpyHostToDevice, ring->stream)) ||
        !ok(device, cudaEventRecord(ring->arrived[slot.index], ring->stream)) ||
        !ok(device, cudaStreamWaitEvent(work, ring->arrived[slot.index])))
        return;
    launch(device, deliver_kernel, {{blocks_for(slot.longest, BLOCK * UNIT), slot.count}},
           slot.pieces);
    ok(device, cudaEventRecord(ring->delivered[slot.index], work));
}
} // namespace

void cuda_upload(struct device *device, const upload *pieces, size_t count)
{
    slot slot = take_slot(device);
    for (size_t i = 0; i < count; i++)
        for (upload rest = pieces[i]; rest.bytes > 0 && !device_fault(device);) {
            if (slot.count == SLOT_PIECES || slot.bytes == SLOT_BYTES) {
                send(device, slot);
                slot = take_slot(device);
            }
            pack(cuda_of(device)->uploads, slot, rest);
        }
    if (slot.count > 0)
        send(device, slot);
}

void cuda_uploads_open(struct device *device)
{
    const char *doing = "opening the card";
    auto *ring = static_cast<upload_ring *>(calloc(1, sizeof(upload_ring)));
    if (!ring)
        return device_fail(device, "out of memory");
    cuda_of(device)->uploads = ring;
    void *pinned = nullptr, *on_card = nullptr;
    cuda_ok(device, cudaStreamCreateWithFlags(&ring->stream, cudaStreamNonBlocking), doing);
    cuda_ok(device, cudaMallocHost(&pinned, SLOTS * SLOT_BYTES), doing);
    cuda_ok(device, cudaMalloc(&on_card, SLOTS * SLOT_BYTES), doing);
    ring->pinned = static_cast<char *>(pinned);
    ring->on_card = static_cast<char *>(on_card);
    for (size_t i = 0; i < SLOTS; i++)
        for (cudaEvent_t *event : {&ring->arrived[i], &ring->delivered[i]})
            cuda_ok(device, cudaEventCreateWithFlags(event, cudaEventDisableTiming), doing);
}

void cuda_uploads_close(struct device *device)
{
    upload_ring *ring = cuda_of(device)->uploads;
    if (!ring)
        return;
    for (size_t i = 0; i < SLOTS; i++)
        for (cudaEvent_t event : {ring->arrived[i], ring->delivered[i]})
            if (event)
                cudaEventDestroy(event);
    cudaFree(ring->on_card);
    cudaFreeHost(ring->pinned);
    if (ring->stream)
        cudaStreamDestroy(ring->stream);
    free(ring);
}
