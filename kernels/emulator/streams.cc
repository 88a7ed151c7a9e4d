/*
 * Streams, events and graphs. Work runs only when the host waits for it, or when work that the host
 * waits for does. So a wait that is missing, between streams or before a buffer is reused, gives a
 * wrong result every time.
 */
#include <cuda_runtime.h>

#include <deque>
#include <vector>

using work_item = std::function<cudaError_t()>;

struct emulated_graph {
    std::vector<work_item> work;
};

struct emulated_stream {
    std::deque<work_item> queue;
    size_t done = 0;
    cudaGraph_t capture = nullptr;

    size_t end() const
    {
        return done + queue.size();
    }
};

struct emulated_event {
    cudaStream_t stream; /* NULL until it is recorded */
    size_t position;
};

namespace
{
constexpr size_t QUEUE_DEPTH = 1024;

cudaError_t first_failure = cudaSuccess; /* as on a card, it lasts as long as the process */
int captures;

cudaError_t run_until(emulated_event event)
{
    while (event.stream && event.stream->done < event.position) {
        work_item work = std::move(event.stream->queue.front());
        event.stream->queue.pop_front();
        event.stream->done++;
        if (first_failure == cudaSuccess)
            first_failure = work();
    }
    return first_failure;
}

cudaError_t wait_for(emulated_event event)
{
    if (emulator::is_capturing())
        return cudaErrorStreamCaptureUnsupported;
    return emulator::with_device_memory([=] { return run_until(event); });
}
} // namespace

bool emulator::is_capturing()
{
    return captures > 0;
}

/* Work on the default stream would not be ordered with that on a non-blocking one. */
cudaError_t emulator::enqueue(cudaStream_t stream, work_item work)
{
    if (!stream)
        return cudaErrorInvalidValue;
    if (stream->capture) {
        stream->capture->work.push_back(std::move(work));
        return cudaSuccess;
    }
    cudaError_t status =
        stream->queue.size() < QUEUE_DEPTH ? cudaSuccess : cudaStreamSynchronize(stream);
    stream->queue.push_back(std::move(work));
    return status;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned)
{
    *stream = new emulated_stream;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return wait_for({stream, stream->end()});
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event)
{
    return emulator::enqueue(stream, [recorded = *event] { return run_until(recorded); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned)
{
    *event = new emulated_event{};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    *event = {stream, stream->end()};
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return wait_for(*event);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode)
{
    if (stream->capture)
        return cudaErrorStreamCaptureUnsupported;
    stream->capture = new emulated_graph;
    captures++;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    if (!stream->capture)
        return cudaErrorInvalidValue;
    *graph = stream->capture;
    stream->capture = nullptr;
    captures--;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph)
{
    *executable = new emulated_graph(*graph);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    for (const work_item &work : executable->work)
        if (cudaError_t status = emulator::enqueue(stream, work); status != cudaSuccess)
            return status;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return cudaGraphDestroy(executable);
}
