#include "lib/net/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/net/busy.h"
#include "lib/net/claim.h"
#include "lib/net/credential.h"
#include "lib/net/path_counters.h"

#define REPLY_MAX (64 << 20)
#define UNSIGNED_REPLY_MAX 8192 /* parsed only for its error; json-c may take 300 times as much */
#define CONNECT_SECONDS 3.0
#define STALL_SECONDS 20.0
#define BUSY_REPLY_SECONDS 8.0

struct exchange {
    const struct client *client;
    sink_t *sink; /* set for a download */
    void *sink_context;
    bool has_failed; /* `error` then says more than curl could */
    struct error *error;
    bool is_upload;
    int fd;
    int64_t offset;
    int64_t room;
    char *credential;
    struct curl_slist *headers;
    FILE *memory;
    char *reply;
    size_t reply_size;
    long status;
    int socket;
    int64_t moved; /* the bytes that have been received, or sent and acknowledged */
    double moved_at;
    bool server_is_idle; /* it has been asked since, and is not at work on this request */
};

static void exchange_release(struct exchange *exchange)
{
    release_stream(&exchange->memory);
    free(exchange->reply);
    free(exchange->credential);
    curl_slist_free_all(exchange->headers);
}

static void name_host(struct client *client, const char *host)
{
    TEXT_PUT(client->base, strchr(host, ':') ? "http://[%s]:%d" : "http://%s:%d", host,
             client->port);
}

struct client client_for_host(const char *host, int port)
{
    struct client client = {.port = port};
    TEXT_PUT(client.host, "%s", host);
    name_host(&client, host);
    return client;
}

void client_add_address(struct client *client, const char *address)
{
    struct error ignored;
    if (client->address_count < DIAL_ADDRESSES_MAX &&
        address_find(&client->addresses[client->address_count], address, client->port, &ignored) ==
            0 &&
        client->address_count++ == 0)
        name_host(client, address);
}

struct client client_for_socket(const char *path)
{
    struct client client = {.base = "http://localhost"};
    TEXT_PUT(client.socket_path, "%s", path);
    return client;
}

void client_release(struct client *client)
{
    curl_easy_cleanup(client->curl);
    client->curl = NULL;
}

struct ends client_ends(const struct client *client)
{
    curl_socket_t fd = CURL_SOCKET_BAD;
    if (client->curl)
        curl_easy_getinfo(client->curl, CURLINFO_ACTIVESOCKET, &fd);
    return ends_of_socket(fd);
}

static void report_bytes(const struct client *client, bool outgoing, size_t size)
{
    if (client->on_bytes)
        client->on_bytes(client, outgoing, size);
}

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    struct exchange *exchange = context;
    report_bytes(exchange->client, false, size);
    curl_easy_getinfo(exchange->client->curl, CURLINFO_RESPONSE_CODE, &exchange->status);
    if (!exchange->sink || exchange->status != 200)
        return ftell(exchange->memory) > REPLY_MAX ? 0 : fwrite(data, one, size, exchange->memory);
    exchange->has_failed = exchange->sink(exchange->sink_context, data, size, exchange->error) < 0;
    return exchange->has_failed ? 0 : size;
}

static size_t supply(char *data, size_t one, size_t size, void *context)
{
    struct exchange *exchange = context;
    if (exchange->room == 0)
        return 0;
    ssize_t got =
        pread(exchange->fd, data, MIN(one * size, (size_t)exchange->room), exchange->offset);
    if (got <= 0) {
        error_set(exchange->error, EIO, "cannot read the file that is being sent");
        exchange->has_failed = true;
        return CURL_READFUNC_ABORT;
    }
    if (exchange->client->uploaded)
        *exchange->client->uploaded += got;
    exchange->offset += got;
    exchange->room -= got;
    report_bytes(exchange->client, true, (size_t)got);
    return (size_t)got;
}

static void set_upload_options(struct exchange *exchange)
{
    CURL *curl = exchange->client->curl;
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)exchange->room);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, supply);
    curl_easy_setopt(curl, CURLOPT_READDATA, exchange);
}

static const char *name_of_server(const struct client *client)
{
    return *client->socket_path ? client->socket_path : client->base;
}

static bool server_is_busy_with(const struct exchange *exchange)
{
    char digest[DIGEST_SIZE];
    char route[ROUTE_MAX];
    struct error unanswered;
    digest_of(digest, exchange->credential, strlen(exchange->credential));
    TEXT_PUT(route, BUSY_ROUTE "%s", digest);
    struct client second = *exchange->client;
    second.curl = NULL;
    second.on_bytes = NULL;
    second.timeout = BUSY_REPLY_SECONDS;
    AUTO_JSON json_object *reply = client_get(&second, route, &unanswered);
    client_release(&second);
    return json_flag(reply, "is_busy");
}

/* curl's own measure will not do: it sees nothing move while a slow line drains the socket. */
static bool has_stalled(struct exchange *exchange, int64_t counted_by_curl)
{
    const struct client *client = exchange->client;
    double limit = client->stall_timeout > 0 ? client->stall_timeout : STALL_SECONDS;
    int unacknowledged = 0;
    ioctl(exchange->socket, SIOCOUTQ, &unacknowledged);
    if (counted_by_curl - unacknowledged == exchange->moved) {
        double silence = clock_seconds() - exchange->moved_at;
        /* It asks early, so that a reply that is just on its way still has time to come. */
        if (silence < limit / 2 || exchange->server_is_idle || client->patience == 0)
            return silence >= limit;
        if ((exchange->server_is_idle = !server_is_busy_with(exchange)))
            return false;
    }
    exchange->moved = counted_by_curl - unacknowledged;
    exchange->moved_at = clock_seconds();
    exchange->server_is_idle = false;
    return false;
}

static int should_abandon(void *context, curl_off_t to_receive, curl_off_t received,
                          curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive, (void)to_send;
    struct exchange *exchange = context;
    const struct client *client = exchange->client;
    if (client->abandon && *client->abandon)
        return true;
    if (client->timeout != 0 || exchange->has_failed || !has_stalled(exchange, received + sent))
        return false;
    error_set(exchange->error, EAGAIN, "no answer from %s: the connection has stalled",
              name_of_server(client));
    exchange->has_failed = true;
    return true;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    const struct client *client = context;
    struct error ignored;
    if (client->address_count > 0)
        return dial(client->addresses, client->address_count, &ignored);
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static int adopt_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)purpose;
    struct exchange *exchange = context;
    exchange->socket = fd;
    path_counters_watch(fd);
    return exchange->client->address_count > 0 ? CURL_SOCKOPT_ALREADY_CONNECTED : CURL_SOCKOPT_OK;
}

static int close_socket(void *context, curl_socket_t fd)
{
    (void)context;
    path_counters_forget(fd);
    return close(fd);
}

static void set_connection_options(struct client *client, struct exchange *exchange)
{
    CURL *curl = client->curl;
    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &exchange->socket);
    exchange->moved_at = clock_seconds();
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* a job's http_proxy is not meant for us */
    double patience = client->connect_timeout > 0 ? client->connect_timeout : CONNECT_SECONDS;
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)(patience * 1000));
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, client);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, adopt_socket);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE,
                     client->piece_bytes ? client->piece_bytes : (long)CURL_MAX_READ_SIZE);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_abandon);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, exchange);
    if (*client->socket_path)
        curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, client->socket_path);
    if (client->timeout > 0)
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(client->timeout * 1000));
}

static int sign(struct exchange *exchange, const char *method, const char *route, const void *body,
                size_t size, struct error *error)
{
    char claim[CLAIM_SIZE];
    claim_of_request(claim, method, route, body, size);
    exchange->credential = credential_create(claim, error);
    if (!exchange->credential)
        return -1;
    AUTO_FREE char *header = text_format(CREDENTIAL_HEADER ": %s", exchange->credential);
    exchange->headers = header ? curl_slist_append(NULL, header) : NULL;
    /* Waiting for "100 Continue" would cost every upload a round trip. */
    if (!exchange->headers || !curl_slist_append(exchange->headers, "Expect:"))
        return fail_memory(error);
    return 0;
}

/* The bytes that neither receive() nor supply() has seen. */
static void report_remainder(const struct exchange *exchange, const char *route, size_t body_size)
{
    long sent = 0;
    long received = 0;
    curl_easy_getinfo(exchange->client->curl, CURLINFO_REQUEST_SIZE, &sent);
    curl_easy_getinfo(exchange->client->curl, CURLINFO_HEADER_SIZE, &received);
    if (sent == 0)
        return;
    report_bytes(exchange->client, true, body_size + strlen(exchange->credential) + strlen(route));
    report_bytes(exchange->client, false, (size_t)received);
}

static int perform(struct client *client, struct exchange *exchange, const char *method,
                   const char *route, const void *body, size_t size, struct error *error)
{
    if (!client->curl)
        client->curl = curl_easy_init();
    CURL *curl = client->curl;
    exchange->client = client;
    exchange->error = error;
    exchange->memory = open_memstream(&exchange->reply, &exchange->reply_size);
    if (!curl || !exchange->memory)
        return fail_code(error, EAGAIN, "out of memory");
    if (sign(exchange, method, route, body, size, error) < 0) {
        error->code = EAGAIN;
        return -1;
    }
    if (client->add_addresses && !*client_ends(client).remote) {
        client->address_count = 0;
        name_host(client, client->host);
        client->add_addresses(client);
    }
    char url[sizeof client->base + ROUTE_MAX];
    TEXT_PUT(url, "%s%s", client->base, route);
    set_connection_options(client, exchange);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    if (exchange->is_upload)
        set_upload_options(exchange);
    if (body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    }
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &exchange->status);
    fflush(exchange->memory);
    report_remainder(exchange, route, size);
    if (exchange->has_failed)
        return -1;
    if (result != CURLE_OK)
        return fail_code(error, EAGAIN, "no answer from %s: %s", name_of_server(client),
                         curl_easy_strerror(result));
    return 0;
}

static bool is_from_root(const struct exchange *exchange)
{
    struct curl_header *header;
    struct error ignored;
    char claim[CLAIM_SIZE];
    char expected[CLAIM_SIZE];
    uid_t sender;
    claim_of_reply(expected, exchange->credential, exchange->status, exchange->reply,
                   exchange->reply_size);
    return curl_easy_header(exchange->client->curl, CREDENTIAL_HEADER, 0, CURLH_HEADER, -1,
                            &header) == CURLHE_OK &&
           credential_open(header->value, &sender, claim, sizeof claim, &ignored) == 0 &&
           sender == 0 && strcmp(claim, expected) == 0;
}

static int code_for_status(long status)
{
    if (status == 410)
        return ESTALE;
    return status >= 500 ? EAGAIN : EINVAL;
}

static json_object *read_reply(const struct client *client, const struct exchange *exchange,
                               struct error *error)
{
    if (client->takes_no_news && exchange->status == 204)
        return json_object_new_object();
    bool is_signed = is_from_root(exchange);
    AUTO_JSON json_object *reply = NULL;
    if (is_signed || exchange->reply_size <= UNSIGNED_REPLY_MAX)
        reply = json_parse(exchange->reply, exchange->reply_size, error);
    const char *cause = json_text(reply, "error");
    long status = exchange->status;
    if (!reply || !is_signed)
        error_set(error, EAGAIN, "the reply from %s (HTTP %ld) is not signed by root%s%s",
                  client->base, status, *cause ? ": " : "", cause);
    else if (status != 200)
        error_set(error, code_for_status(status), "%s", cause);
    else
        return json_object_get(reply);
    return NULL;
}

json_object *client_send(struct client *client, const char *method, const char *route,
                         const void *body, size_t size, struct error *error)
{
    AUTO(exchange_release) struct exchange exchange = {0};
    if (perform(client, &exchange, method, route, body, size, error) < 0)
        return NULL;
    return read_reply(client, &exchange, error);
}

json_object *client_get(struct client *client, const char *route, struct error *error)
{
    return client_send(client, "GET", route, NULL, 0, error);
}

json_object *client_post(struct client *client, const char *route, json_object *body,
                         struct error *error)
{
    const char *text = body ? json_line(body) : "{}";
    return client_send(client, "POST", route, text, strlen(text), error);
}

json_object *client_upload(struct client *client, const char *route, int fd, int64_t offset,
                           int64_t size, struct error *error)
{
    AUTO(exchange_release)
    struct exchange exchange = {.fd = fd, .is_upload = true, .offset = offset, .room = size};
    if (perform(client, &exchange, "PUT", route, NULL, 0, error) < 0)
        return NULL;
    return read_reply(client, &exchange, error);
}

int client_stream(struct client *client, const char *method, const char *route, const char *body,
                  sink_t *sink, void *context, struct error *error)
{
    AUTO(exchange_release) struct exchange exchange = {.sink = sink, .sink_context = context};
    if (perform(client, &exchange, method, route, body, body ? strlen(body) : 0, error) < 0)
        return -1;
    if (exchange.status == 200)
        return 0;
    json_object_put(read_reply(client, &exchange, error));
    return -1;
}
