#include "erosd/attempts/blob_routes.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "erosd/state/controller.h"
#include "lib/stage/blobs.h"
#include "lib/stage/bundle.h"
#include "lib/stage/upload.h"

static const char *store_of(const struct controller *controller)
{
    return controller->blobs;
}

int handle_blob_get(void *context, struct request *request, struct error *error)
{
    int64_t size;
    if (route_number(request, 1, &request->reply_offset, error) < 0 ||
        (request->reply_fd = blobs_open(store_of(context), request->arguments[0], &size, error)) <
            0)
        return -1;
    request->reply_size = size - request->reply_offset;
    return request->reply_size < 0 ? fail_code(error, EINVAL, "the offset is past the end") : 0;
}

int handle_blob_range(void *context, struct request *request, struct error *error)
{
    const char *digest = request->arguments[0];
    int64_t wanted;
    int64_t size;
    struct error absent;
    if (route_number(request, 1, &request->reply_offset, error) < 0 ||
        route_number(request, 2, &wanted, error) < 0 ||
        ((request->reply_fd = blobs_open(store_of(context), digest, &size, error)) < 0 &&
         (request->reply_fd =
              blobs_open_note(store_of(context), digest, NOTE_EARLY, &size, &absent)) < 0))
        return -1;
    request->reply_size = MIN(wanted, MAX(size - request->reply_offset, 0));
    return 0;
}

static int begin_upload(const char *store, struct request *request, struct error *error)
{
    int64_t total;
    int64_t offset;
    if (route_number(request, 1, &total, error) < 0 || route_number(request, 2, &offset, error) < 0)
        return -1;
    request->release_state = upload_destroy;
    request->state = upload_create(store, request->arguments[0], total, offset, error);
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
    if (!request->state && begin_upload(store_of(context), request, error) < 0)
        return -1;
    return request->body_size > 0
               ? upload_write(request->state, request->body, request->body_size, error)
               : end_upload(request, error);
}

int handle_blob_splice(void *context, struct request *request, struct error *error)
{
    const json_object *splice = request->json;
    if (begin_upload(store_of(context), request, error) < 0 ||
        upload_splice(request->state, json_text(splice, "source"), json_integer(splice, "offset"),
                      json_integer(splice, "size"), error) < 0)
        return -1;
    return end_upload(request, error);
}

int handle_pieces_get(void *context, struct request *request, struct error *error)
{
    request->reply_fd = blobs_open_note(store_of(context), request->arguments[0], NOTE_PIECES,
                                        &request->reply_size, error);
    return request->reply_fd < 0 ? -1 : 0;
}

int handle_pieces_put(void *context, struct request *request, struct error *error)
{
    char path[PATH_MAX];
    if (blobs_note_path(path, store_of(context), request->arguments[0], NOTE_PIECES, error) < 0 ||
        blobs_check_room(store_of(context), (int64_t)request->body_size, error) < 0)
        return -1;
    return file_replace(path, request->body, request->body_size, 0600, error);
}

int handle_bundle_get(void *context, struct request *request, struct error *error)
{
    AUTO_BUNDLE struct bundle bundle = {0};
    JSON_FOREACH (digest, request->json) {
        int64_t size = 0;
        AUTO_CLOSE int fd =
            blobs_open(store_of(context), json_object_get_string(digest), &size, error);
        if (fd < 0 && error->code != ENOENT)
            return -1;
        if (!bundle_add(&bundle, fd, size))
            break;
    }
    request->reply_size = (int64_t)bundle.size;
    if ((request->reply_fd = memfd_create("bundle", MFD_CLOEXEC)) < 0 ||
        file_write_all(request->reply_fd, bundle.data, bundle.size) < 0)
        return fail_errno(error, "cannot make a bundle");
    return 0;
}

int handle_bundle_put(void *context, struct request *request, struct error *error)
{
    const char *rest = request->body;
    size_t rest_size = request->body_size;
    const char *blob;
    size_t size;
    AUTO_BATCH struct batch batch = {0};
    while (bundle_next(&rest, &rest_size, &blob, &size))
        if (blobs_check_room(store_of(context), (int64_t)size, error) < 0 ||
            blobs_add_bytes(store_of(context), blob, size, &batch, error) < 0)
            return -1;
    return rest_size > 0 ? fail_code(error, EINVAL, "the bundle is cut short")
                         : batch_commit(&batch, error);
}
