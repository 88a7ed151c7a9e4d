/*
 * What a training node hears from its leader. Each line is a message: after 'h' a payload's header,
 * after 'b' its bytes, and after any other byte a message of that kind. A gradient has 8 bytes,
 * and the state, which follows a start at a later step than 0, has 48.
 */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "kg/memory.h"
#include "kg/text/training/pending.h"
#include "tests/fuzz/fuzz.h"

enum {
    TOTAL_STEPS = 200,
    FLOATS = 4
};

/* The CPU's device takes any memory for its own. */
static float on_device[3][FLOATS];
static const struct parameters parameters = {
    .floats = FLOATS, .values = on_device[0], .means = on_device[1], .variances = on_device[2]};
static struct training training;
static struct replica replica;
static bool awaits_state;

static struct message *new_message(const uint8_t *line, size_t size)
{
    struct error error;
    struct message *message = memory_new(sizeof *message + size, 1, &error);
    assert(message);
    message->kind = line[0] % MESSAGE_KINDS;
    if (line[0] == 'h' || line[0] == 'b')
        message->kind = line[0] == 'h' ? MESSAGE_PAYLOAD_HEADER : MESSAGE_PAYLOAD_BYTES;
    message->size = size - 1;
    memcpy(message->bytes, line + 1, message->size);
    return message;
}

/* Whatever was sent, the merged runs must follow each other without a gap, and end in time. */
static void merge_whole_rounds(struct pending_rounds *pending)
{
    while (pending->merged_rounds < pending->planned_rounds && !pending_missing(pending)) {
        int64_t next = pending->merged_steps;
        for (int node = 0; node < pending->nodes; node++) {
            const struct run *run = pending_run(pending, pending->merged_rounds, node);
            assert(run->first == next && run->steps >= 0 && run->steps <= RUN_MOST_STEPS);
            assert(isfinite(run->step_seconds) && isfinite(run->receiving_seconds));
            for (int i = 0; i < run->steps; i++)
                assert(isfinite(run->losses[i]));
            next += run->steps;
        }
        assert(next > pending->merged_steps && next <= TOTAL_STEPS);
        pending_retire(pending);
    }
}

/* A state is taken whole or not at all, and Adam can take the root of each variance in it. */
static int adopt(const struct payload *payload, struct error *error)
{
    if (!payload_is(payload, "state") || payload->size != replica_state_bytes(&replica))
        return fail(error, "it sent no state");
    int status = replica_adopt(&replica, payload->bytes, error);
    const float *sent = payload->bytes;
    for (int array = 0; array < 3; array++)
        for (int i = 0; i < FLOATS; i++) {
            float value = on_device[array][i];
            assert(value == (status < 0 ? 0 : sent[array * FLOATS + i]));
            assert(value == replica.agreed[array * FLOATS + i]);
            assert(isfinite(array == 2 ? sqrtf(value) : value));
        }
    awaits_state = status < 0;
    return status;
}

static int enter(struct pending_rounds *pending, struct payload *payload, struct error *error)
{
    int rank;
    if (!pending->runs) {
        int status = pending_open_as_told(pending, payload->header, TOTAL_STEPS, &rank, error);
        awaits_state = pending->merged_steps > 0;
        return status;
    }
    if (awaits_state)
        return adopt(payload, error);
    if (payload_is(payload, "plan"))
        return pending_enter_plan(pending, payload, error);
    return pending_enter_run(pending, &replica, payload, -1, error) ? 0 : -1;
}

static void reset_replica(void)
{
    struct error error;
    if (!training.contents.device)
        training.contents.device = device_open(DEVICE_CPU, 1);
    memset(on_device, 0, sizeof on_device);
    replica_free(&replica);
    assert(replica_open(&replica, &parameters, &training, 1e-3, &error) == 0);
    awaits_state = false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    reset_replica();
    AUTO(pending_free) struct pending_rounds pending = {0};
    AUTO(payload_free) struct payload payload = {0};
    for (size_t at = 0, length; at < size; at += length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = end ? (size_t)(end - data) - at : size - at;
        if (length == 0)
            continue;
        struct error error = {0};
        AUTO_FREE struct message *message = new_message(data + at, length);
        size_t largest =
            awaits_state ? replica_state_bytes(&replica) : replica_gradient_bytes(&replica);
        int status = payload_add(&payload, message, largest, &error);
        if (status == 0)
            continue;
        if (status < 0 || enter(&pending, &payload, &error) < 0)
            assert(error.text[0]);
        payload_free(&payload);
        merge_whole_rounds(&pending);
    }
    return 0;
}
