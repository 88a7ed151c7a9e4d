#include "lib/stage/blob_routes.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/bundle.h"
#include "lib/stage/pieces.h"
#include "lib/stage/turn.h"
#include "lib/stage/upload.h"

static struct {
    char store[PATH_MAX];
    void (*on_damage)(void *argument);
    void *argument;
} served;

void blob_routes_use(const char *store, void (*on_damage)(void *argument), void *argument)
{
    TEXT_PUT(served.store, "%s", store);
    served.on_damage = on_damage;
    served.argument = argument;
}

int handle_blob_get(void *context, struct request *request, struct error *error)
{
    (void)context;
    int64_t size;
    if (route_number(request, 1, &request->reply_offset, error) < 0 ||
        (request->reply_fd = blobs_open(served.store, request->arguments[0], &size, error)) < 0)
        return -1;
    request->reply_size = size - request->reply_offset;
    return request->reply_size < 0 ? fail_code(error, EINVAL, "the offset is past the end") : 0;
}

int handle_blob_range(void *context, struct request *request, struct error *error)
{
    (void)context;
    const char *digest = request->arguments[0];
    int64_t wanted;
    int64_t size;
    struct error absent;
    if (route_number(request, 1, &request->reply_offset, error) < 0 ||
        route_number(request, 2, &wanted, error) < 0 ||
        ((request->reply_fd = blobs_open(served.store, digest, &size, error)) < 0 &&
         (request->reply_fd = blobs_open_note(served.store, digest, NOTE_EARLY, &size, &absent)) <
             0))
        return -1;
    request->reply_size = MIN(wanted, MAX(size - request->reply_offset, 0));
    return 0;
}

static int begin_upload(struct request *request, struct error *error)
{
    int64_t total;
    int64_t offset;
    if (route_number(request, 1, &total, error) < 0 || route_number(request, 2, &offset, error) < 0)
        return -1;
    request->release_state = upload_destroy;
    request->state = upload_create(served.store, request->arguments[0], total, offset, error);
    return request->state ? 0 : -1;
}

static int end_upload(struct request *request, struct error *error)
{
    int64_t have = upload_finish(request->state, error);
    json_set_integer(request->reply, "have", have);
    return have < 0 ? -1 : 0;
}

int handle_blob_put(void *context, struct request *request, struct error *error)
{
    (void)context;
    if (!request->state && begin_upload(request, error) < 0)
        return -1;
    if (request->body_size == 0)
        return end_upload(request, error);
    return upload_write(request->state, request->body, request->body_size, error);
}

int handle_blob_splice(void *context, struct request *request, struct error *error)
{
    (void)context;
    const json_object *splice = request->json;
    if (begin_upload(request, error) < 0 ||
        upload_splice(request->state, json_text(splice, "source"), json_integer(splice, "offset"),
                      json_integer(splice, "size"), error) < 0)
        return -1;
    return end_upload(request, error);
}

int handle_blob_check(void *context, struct request *request, struct error *error)
{
    (void)context;
    AUTO_TURN struct turn turn;
    turn_take(&turn, request->arguments[0]); /* the second to ask need not read a wrong one */
    bool is_damaged = blobs_check(served.store, request->arguments[0], error) < 0;
    turn_end(&turn);
    if (is_damaged && error->code != ENODATA)
        return -1;
    if (is_damaged && served.on_damage)
        served.on_damage(served.argument);
    json_set_flag(request->reply, "is_damaged", is_damaged);
    return 0;
}

int handle_pieces_get(void *context, struct request *request, struct error *error)
{
    (void)context;
    request->reply_fd = blobs_open_note(served.store, request->arguments[0], NOTE_PIECES,
                                        &request->reply_size, error);
    return request->reply_fd < 0 ? -1 : 0;
}

static int reply_with_bytes(struct request *request, const void *data, size_t size,
                            struct error *error)
{
    request->reply_size = (int64_t)size;
    if ((request->reply_fd = memfd_create("reply", MFD_CLOEXEC)) < 0 ||
        file_write_all(request->reply_fd, data, size) < 0)
        return fail_errno(error, "cannot make the reply");
    return 0;
}

int handle_list_pieces(void *context, struct request *request, struct error *error)
{
    (void)context;
    int64_t size;
    AUTO_PIECES struct pieces pieces = {0};
    AUTO_CLOSE int fd = blobs_open(served.store, request->arguments[0], &size, error);
    if (fd >= 0 && size > JSON_BLOB_MAX)
        return fail_code(error, EINVAL, "it is too large for a manifest");
    if (fd < 0 || pieces_cut_list(&pieces, fd, error) < 0)
        return -1;
    return reply_with_bytes(request, pieces.data, pieces.size, error);
}

int handle_pieces_put(void *context, struct request *request, struct error *error)
{
    (void)context;
    struct pieces pieces = {(char *)request->body, request->body_size};
    return pieces_save(&pieces, served.store, request->arguments[0], error);
}

int handle_bundle_get(void *context, struct request *request, struct error *error)
{
    (void)context;
    AUTO_BUNDLE struct bundle bundle = {0};
    JSON_FOREACH (digest, request->json) {
        int64_t size = 0;
        AUTO_CLOSE int fd = blobs_open(served.store, json_object_get_string(digest), &size, error);
        if (fd < 0 && error->code != ENOENT)
            return -1;
        /* One that has grown or cannot be read goes empty, like a missing one. */
        if (!bundle_add(&bundle, fd, size) && !bundle_add(&bundle, fd, 0))
            break;
    }
    return reply_with_bytes(request, bundle.data, bundle.size, error);
}

int handle_bundle_put(void *context, struct request *request, struct error *error)
{
    (void)context;
    const char *rest = request->body;
    size_t rest_size = request->body_size;
    const char *blob;
    size_t size;
    AUTO_BATCH struct batch batch = {0};
    while (bundle_next(&rest, &rest_size, &blob, &size))
        if (blobs_check_room(served.store, (int64_t)size, error) < 0 ||
            blobs_add_bytes(served.store, blob, size, &batch, error) < 0)
            return -1;
    if (rest_size > 0)
        return fail_code(error, EINVAL, "the bundle is cut short");
    return batch_commit(&batch, error);
}
