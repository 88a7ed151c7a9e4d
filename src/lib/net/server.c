#include "lib/net/server.h"

#include <ctype.h>
#include <errno.h>
#include <microhttpd.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/net/busy.h"
#include "lib/net/claim.h"
#include "lib/net/credential.h"
#include "lib/net/idle_connections.h"
#include "lib/net/path_counters.h"
#include "lib/net/user_quota.h"

#define CONNECTIONS_MAX 8192U
#define IDLE_SECONDS 60U
#define ROOT_BODY_MAX (4U << 20)
#define USER_BODY_MAX (64U << 10)
#define PARSED_BYTES_A_BYTE 300 /* what json-c makes of "{},{},{}" */

#define MISMATCH "the credential was made for another request"

struct server {
    const struct route *routes;
    void *context;
};

struct caller {
    struct idle_connection idle;
    bool is_roots;
};

/* One request, from its headers to its reply. */
struct exchange {
    struct request request;
    struct MHD_Connection *connection;
    const struct route *route;
    const char *credential; /* set once munge has accepted it */
    char claim[CLAIM_SIZE];
    char *body;
    size_t expected_size;
    struct user_quota quota;
    bool has_failed; /* a reply has to wait for the end of the body */
    struct error failure;
};

static bool matches(const char *pattern, const char *path, struct request *request)
{
    for (int argument = 0; *pattern; pattern++) {
        if (*pattern == '*') {
            int length = (int)strcspn(path, "/");
            if (length == 0 || !TEXT_PUT(request->arguments[argument], "%.*s", length, path))
                return false;
            argument++;
            path += length;
        } else if (*pattern != *path++) {
            return false;
        }
    }
    return !*path;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static int socket_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static struct caller *caller_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static int check_claim(const struct exchange *exchange, const char *method, const char *path,
                       struct error *error)
{
    char claim[CLAIM_SIZE];
    claim_of_request(claim, method, path, exchange->request.body, exchange->request.body_size);
    return text_equal(claim, exchange->claim) ? 0 : fail_code(error, EACCES, MISMATCH);
}

static int identify(struct exchange *exchange, struct MHD_Connection *connection,
                    const char *method, const char *path, struct error *error)
{
    struct request *request = &exchange->request;
    const char *credential = header(connection, CREDENTIAL_HEADER);
    if (!credential)
        return fail_code(error, EACCES, "the request has no " CREDENTIAL_HEADER " header");
    if (credential_open(credential, &request->sender, exchange->claim, sizeof exchange->claim,
                        error) < 0) {
        if (error->code == EACCES)
            refusals_note(ends_of_socket(request->connection).remote, error->text);
        return -1;
    }
    path_counters_watch(request->connection);
    exchange->credential = credential;
    /* Any user can get a credential of root's, from a reply. */
    if (!claim_names(exchange->claim, method, path))
        return fail_code(error, EACCES, MISMATCH);
    caller_of(connection)->is_roots = request->sender == 0;
    return 0;
}

static int handle_busy(void *context, struct request *request, struct error *error)
{
    (void)context, (void)error;
    json_set_flag(request->reply, "is_busy", busy_with(request->arguments[0]));
    return 0;
}

static const struct route *find_route(const struct route *routes, const char *method,
                                      const char *path, struct request *request)
{
    for (const struct route *route = routes; route->method; route++)
        if (text_equal(route->method, method) && matches(route->pattern, path, request))
            return route;
    return NULL;
}

/* Runs before the body is read, so that a stranger costs no memory. */
static int admit(const struct server *server, struct exchange *exchange,
                 struct MHD_Connection *connection, const char *method, const char *path,
                 struct error *error)
{
    struct request *request = &exchange->request;
    if (identify(exchange, connection, method, path, error) < 0)
        return -1;
    static const struct route own[] = {{"GET", BUSY_ROUTE "*", ANY_USER, handle_busy}, {0}};
    const struct route *route = find_route(server->routes, method, path, request);
    if (!route && !(route = find_route(own, method, path, request)))
        return fail_code(error, ENOENT, "there is no such route");
    if (route->audience != ANY_USER && request->sender != 0)
        return fail_code(error, EACCES, "only root may use this route");
    exchange->route = route;
    request->reply = json_object_new_object();
    if (route->audience == ROOT_UPLOADS)
        return check_claim(exchange, method, path, error);

    const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    size_t limit = request->sender == 0 ? ROOT_BODY_MAX : USER_BODY_MAX;
    exchange->expected_size = length ? strtoull(length, NULL, 10) : 0;
    if (exchange->expected_size > limit)
        return fail_code(error, EINVAL, "the body is over the limit of %zu bytes", limit);
    if (user_quota_draw(&exchange->quota, request->sender,
                        PARSED_BYTES_A_BYTE * exchange->expected_size, error) < 0)
        return -1;
    request->body = exchange->body = malloc(exchange->expected_size + 1);
    return exchange->body ? 0 : fail_memory(error);
}

/* The time that a handler takes does not count as the connection's idleness. */
static int run_handler(const struct server *server, struct exchange *exchange, struct error *error)
{
    struct busy busy;
    busy_begin(&busy, exchange->credential);
    MHD_set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    int status = exchange->route->handle(server->context, &exchange->request, error);
    MHD_set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT, IDLE_SECONDS);
    busy_end(&busy);
    return status;
}

static int dispatch(const struct server *server, struct exchange *exchange, const char *method,
                    const char *path, struct error *error)
{
    struct request *request = &exchange->request;
    if (exchange->has_failed) {
        *error = exchange->failure;
        return -1;
    }
    if (check_claim(exchange, method, path, error) < 0)
        return -1;
    if (text_equal(method, "POST") &&
        !(request->json = json_parse(request->body, request->body_size, error))) {
        error->code = EINVAL;
        return -1;
    }
    return run_handler(server, exchange, error);
}

/* False if the body is longer than it was said to be. */
static bool take_part(const struct server *server, struct exchange *exchange, const char *data,
                      size_t size)
{
    struct request *request = &exchange->request;
    if (exchange->route->audience == ROOT_UPLOADS) {
        request->body = data;
        request->body_size = size;
        exchange->has_failed =
            exchange->has_failed || run_handler(server, exchange, &exchange->failure) < 0;
        request->body_size = 0;
        return true;
    }
    if (size > exchange->expected_size - request->body_size)
        return false;
    memcpy(exchange->body + request->body_size, data, size);
    request->body_size += size;
    return true;
}

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status,
                                     struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_json(struct MHD_Connection *connection, const struct exchange *exchange,
                                 unsigned status, const char *text)
{
    size_t size = strlen(text);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)text, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
    if (exchange->credential) {
        char claim[CLAIM_SIZE];
        struct error ignored; /* the client refuses an unsigned reply and tries again */
        claim_of_reply(claim, exchange->credential, status, text, size);
        AUTO_FREE char *credential = credential_create(claim, &ignored);
        if (credential)
            MHD_add_response_header(response, CREDENTIAL_HEADER, credential);
    }
    return send_response(connection, status, response);
}

static unsigned status_for_code(int code)
{
    switch (code) {
    case EINVAL:
        return MHD_HTTP_BAD_REQUEST;
    case EACCES:
        return MHD_HTTP_FORBIDDEN;
    case ENOENT:
        return MHD_HTTP_NOT_FOUND;
    case ESTALE:
        return MHD_HTTP_GONE;
    default:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    }
}

static enum MHD_Result send_error(struct MHD_Connection *connection,
                                  const struct exchange *exchange, const struct error *error)
{
    AUTO_JSON json_object *reply = json_object_new_object();
    json_set_text(reply, "error", error->text);
    return send_json(connection, exchange, status_for_code(error->code), json_line(reply));
}

/* The server holds the text for as long as the client takes to read it. */
static enum MHD_Result send_reply(struct MHD_Connection *connection, struct exchange *exchange)
{
    struct error error;
    AUTO_JSON json_object *reply = exchange->request.reply;
    exchange->request.reply = NULL;
    const char *text = json_line(reply);
    if (user_quota_draw(&exchange->quota, exchange->request.sender, strlen(text), &error) < 0)
        return send_error(connection, exchange, &error);
    return send_json(connection, exchange, MHD_HTTP_OK, text);
}

static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *data,
                             size_t *size, void **state)
{
    (void)version;
    struct error error;
    struct exchange *exchange = *state;
    if (!exchange) {
        if (!caller_of(connection) || !(*state = exchange = calloc(1, sizeof *exchange)))
            return MHD_NO;
        idle_connections_remove(&caller_of(connection)->idle);
        exchange->connection = connection;
        exchange->request.reply_fd = -1;
        exchange->request.connection = socket_of(connection);
        if (admit(context, exchange, connection, method, path, &error) < 0)
            return send_error(connection, exchange, &error);
        return MHD_YES;
    }
    struct request *request = &exchange->request;
    if (*size > 0) {
        if (!take_part(context, exchange, data, *size))
            return MHD_NO;
        *size = 0;
        return MHD_YES;
    }
    if (dispatch(context, exchange, method, path, &error) < 0)
        return send_error(connection, exchange, &error);
    if (request->has_no_news)
        return send_response(connection, MHD_HTTP_NO_CONTENT,
                             MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
    if (request->reply_fd < 0)
        return send_reply(connection, exchange);
    struct MHD_Response *file = MHD_create_response_from_fd_at_offset64(
        request->reply_size, request->reply_fd, request->reply_offset);
    if (file)
        request->reply_fd = -1;
    return send_response(connection, MHD_HTTP_OK, file);
}

static void end_exchange(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode cause)
{
    (void)context, (void)cause;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    if (exchange->credential)
        path_counters_watch(exchange->request.connection);
    if (exchange->request.state)
        exchange->request.release_state(exchange->request.state);
    release_descriptor(&exchange->request.reply_fd);
    json_object_put(exchange->request.json);
    json_object_put(exchange->request.reply);
    free(exchange->body);
    user_quota_return(&exchange->quota);
    free(exchange);
    if (!caller_of(connection)->is_roots)
        idle_connections_add(&caller_of(connection)->idle);
}

/* Comes before the connection's thread starts, and again before its socket is closed. */
static void note_connection(void *context, struct MHD_Connection *connection, void **state,
                            enum MHD_ConnectionNotificationCode event)
{
    (void)context;
    struct caller *caller = *state;
    if (event == MHD_CONNECTION_NOTIFY_STARTED && (*state = caller = calloc(1, sizeof *caller))) {
        caller->idle.connection = socket_of(connection);
        idle_connections_add(&caller->idle);
    } else if (caller) {
        idle_connections_remove(&caller->idle);
        path_counters_forget(caller->idle.connection);
        free(caller);
    }
}

int server_start(int listener, const struct route *routes, void *context, struct error *error)
{
    struct server *server = malloc(sizeof *server);
    if (!server)
        return fail_memory(error);
    *server = (struct server){routes, context};
    if (MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL,
                         NULL, serve, server, MHD_OPTION_LISTEN_SOCKET, listener,
                         MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED,
                         end_exchange, NULL, MHD_OPTION_NOTIFY_CONNECTION, note_connection, NULL,
                         MHD_OPTION_END))
        return 0;
    free(server);
    return fail_errno(error, "cannot start the HTTP server");
}

int route_number(const struct request *request, int index, int64_t *number, struct error *error)
{
    const char *text = request->arguments[index];
    char *end;
    *number = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || *number > INT64_MAX / 2)
        return fail_code(error, EINVAL, "'%s' is not a number", text);
    return 0;
}
