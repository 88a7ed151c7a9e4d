/*
 * Replays a sequence of launches as a CUDA graph. A small step is a dozen kernels of a few
 * microseconds each, and launching them one by one takes the host longer than the card needs to run
 * them.
 */
#include "kernels/cuda/backend.cuh"

#include <stdlib.h>

struct recording {
    cudaGraphExec_t graph;
    recording *next;
};

static recording *record(struct device *device, void (*queue)(void *), void *context)
{
    const char *doing = "recording a step";
    cuda_state *cuda = cuda_of(device);
    if (!cuda_ok(device, cudaStreamBeginCapture(cuda->stream, cudaStreamCaptureModeThreadLocal),
                 doing))
        return nullptr;
    queue(context);
    cudaGraph_t captured = nullptr;
    if (!cuda_ok(device, cudaStreamEndCapture(cuda->stream, &captured), doing))
        return nullptr;
    cudaGraphExec_t graph = nullptr;
    bool ready = cuda_ok(device, cudaGraphInstantiate(&graph, captured), doing);
    cudaGraphDestroy(captured);
    if (!ready)
        return nullptr;
    auto *added = static_cast<recording *>(malloc(sizeof(recording)));
    if (!added) {
        cudaGraphExecDestroy(graph);
        device_fail(device, "out of memory");
        return nullptr;
    }
    *added = {graph, cuda->recordings};
    return cuda->recordings = added;
}

/* The first run is not recorded, so that CUDA and cuBLAS load their kernels outside a recording. */
void cuda_replay(struct device *device, replay *replay, void (*queue)(void *), void *context)
{
    if (!replay->has_run) {
        replay->has_run = true;
        return queue(context);
    }
    if (!replay->recording)
        replay->recording = record(device, queue, context);
    if (!device_fault(device))
        cuda_ok(device, cudaGraphLaunch(replay->recording->graph, cuda_of(device)->stream),
                "replaying a step");
}

void cuda_recordings_free(struct device *device)
{
    cuda_state *cuda = cuda_of(device);
    while (recording *first = cuda->recordings) {
        cuda->recordings = first->next;
        cudaGraphExecDestroy(first->graph);
        free(first);
    }
}
