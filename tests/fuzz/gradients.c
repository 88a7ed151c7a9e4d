/*
 * What a training node hears from its leader. Each line is a message: after 'h' a payload's header,
 * after 'b' its bytes, and after any other byte a message of that kind. A gradient has 8 bytes.
 */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "kg/memory.h"
#include "kg/text/training/pending.h"
#include "tests/fuzz/fuzz.h"

enum {
    TOTAL_STEPS = 200
};

static const struct parameters parameters = {.floats = 4};
static const struct replica replica = {.parameters = &parameters};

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

static int enter(struct pending_rounds *pending, struct payload *payload, struct error *error)
{
    int rank;
    if (!pending->runs)
        return pending_open_as_told(pending, payload->header, TOTAL_STEPS, &rank, error);
    if (payload_is(payload, "plan"))
        return pending_enter_plan(pending, payload, error);
    return pending_enter_run(pending, &replica, payload, -1, error) ? 0 : -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(pending_free) struct pending_rounds pending = {0};
    AUTO(payload_free) struct payload payload = {0};
    for (size_t at = 0, length; at < size; at += length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = end ? (size_t)(end - data) - at : size - at;
        if (length == 0)
            continue;
        struct error error = {0};
        AUTO_FREE struct message *message = new_message(data + at, length);
        int status = payload_add(&payload, message, replica_gradient_bytes(&replica), &error);
        if (status == 0)
            continue;
        if (status < 0 || enter(&pending, &payload, &error) < 0)
            assert(error.text[0]);
        payload_free(&payload);
        merge_whole_rounds(&pending);
    }
    return 0;
}
