#include "kg/text/training/payload.h"

#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "lib/base/text.h"

enum {
    LARGEST_HEADER = 4096
};

void payload_free(struct payload *payload)
{
    json_object_put(payload->header);
    free(payload->bytes);
    *payload = (struct payload){0};
}

json_object *payload_new_header(const char *kind)
{
    json_object *header = json_object_new_object();
    json_set_text(header, "kind", kind);
    return header;
}

int payload_send(struct link *link, json_object *header, const void *bytes, size_t size,
                 struct error *error)
{
    json_set_integer(header, "size", (int64_t)size);
    const char *line = json_line(header);
    if (link_send(link, MESSAGE_PAYLOAD_HEADER, line, strlen(line), error) < 0)
        return -1;
    for (size_t sent = 0; sent < size; sent += LINK_LARGEST_MESSAGE)
        if (link_send(link, MESSAGE_PAYLOAD_BYTES, (const char *)bytes + sent,
                      MIN(size - sent, LINK_LARGEST_MESSAGE), error) < 0)
            return -1;
    return 0;
}

static int take_header(struct payload *payload, const struct message *message, size_t largest,
                       struct error *error)
{
    if (message->kind != MESSAGE_PAYLOAD_HEADER || message->size > LARGEST_HEADER)
        return fail(error, "it sent something that is no part of training");
    if (!(payload->header = json_parse(message->bytes, message->size, error)))
        return fail_in(error, "it sent a damaged header");
    int64_t size;
    if (!payload_integer(json_child(payload->header, "size"), 0, (int64_t)largest, &size))
        return fail(error, "it announced no size from 0 to %zu bytes", largest);
    payload->size = size;
    payload->began = message->arrived;
    return (payload->bytes = memory_new(payload->size, 1, error)) ? 0 : -1;
}

static int take_bytes(struct payload *payload, const struct message *message, struct error *error)
{
    if (message->kind != MESSAGE_PAYLOAD_BYTES || message->size == 0 ||
        message->size > payload->size - payload->received)
        return fail(error, "it did not send the %zu bytes that it announced", payload->size);
    memcpy((char *)payload->bytes + payload->received, message->bytes, message->size);
    payload->received += message->size;
    return 0;
}

int payload_add(struct payload *payload, const struct message *message, size_t largest,
                struct error *error)
{
    int status = payload->header ? take_bytes(payload, message, error)
                                 : take_header(payload, message, largest, error);
    if (status < 0)
        return -1;
    payload->ended = message->arrived;
    return payload->received == payload->size;
}

int payload_receive(struct payload *payload, struct link *link, size_t largest, double seconds,
                    struct error *error)
{
    for (;;) {
        AUTO_FREE struct message *message = NULL;
        int status = link_poll(link, seconds, &message, error);
        if (status <= 0)
            return status;
        if ((status = payload_add(payload, message, largest, error)) < 0)
            return fail_in(error, "cannot train with %s", link_peer(link));
        if (status > 0)
            return 1;
    }
}

bool payload_is(const struct payload *payload, const char *kind)
{
    return text_equal(json_text(payload->header, "kind"), kind);
}

bool payload_integer(const json_object *value, int64_t least, int64_t most, int64_t *number)
{
    *number = json_object_get_int64(value);
    return json_object_is_type(value, json_type_int) && *number >= least && *number <= most;
}

bool payload_real(const json_object *value, double least, double most, double *number)
{
    *number = json_object_get_double(value);
    return (json_object_is_type(value, json_type_double) ||
            json_object_is_type(value, json_type_int)) &&
           *number >= least && *number <= most;
}
