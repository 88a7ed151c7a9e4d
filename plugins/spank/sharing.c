/*
 * A shared folder has one inode number and one time of change on both hosts, which no copy of it
 * has. erosd says what they are on the controller.
 *
 * The request is written out here, because lib/net's client would load libcurl and all that it
 * needs into every sbatch, srun and slurmstepd. The reply's credential is not checked: a forged
 * reply could only have the user's own job run on the user's own files.
 */
#include "plugins/spank/sharing.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/config/scratch.h"
#include "lib/config/snapshot.h"
#include "lib/job/folder_stamp.h"
#include "lib/net/address.h"
#include "lib/net/claim.h"
#include "lib/net/credential.h"
#include "lib/process/processes.h"

#define ANSWER_SECONDS 2.0 /* a plain job waits for it too, since a plugin sees no script */
#define FOLDER_STAMP_ROUTE "/v1/folder"
#define ANCESTORS_MAX 64

enum surroundings {
    NO_JOB,
    PLAIN_JOB,
    ATTEMPT
};

/* Not by our own variables, which submitit and Snakemake clear before they submit. */
static enum surroundings find_surroundings(void)
{
    struct process process = {.parent = getpid()};
    for (int i = 0;
         i < ANCESTORS_MAX && process.parent > 1 && process_read(&process, process.parent); i++) {
        if (process_has_variable(process.pid, ATTEMPT_VARIABLE, NULL))
            return ATTEMPT;
        if (text_equal(process.name, "slurmstepd"))
            return PLAIN_JOB;
    }
    return NO_JOB;
}

/* Host names would not tell: eros.conf may give the controller by any alias or address. */
static bool is_controller(const struct config *config)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" SNAPSHOT_FILE, config->state_dir);
    return access(path, F_OK) == 0;
}

static bool await(int fd, short event, double until)
{
    double left = until - clock_seconds();
    errno = ETIMEDOUT;
    return left > 0 && poll(&(struct pollfd){fd, event, 0}, 1, 1 + (int)(left * 1000)) > 0;
}

/* Sends a request, and reads until erosd closes the connection. */
static int exchange(char *reply, size_t size, const union address *address, const char *request,
                    struct error *error)
{
    double until = clock_seconds() + ANSWER_SECONDS;
    AUTO_CLOSE int fd =
        socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (connect(fd, &address->any, sizeof *address) < 0 && errno != EINPROGRESS))
        return fail_errno(error, "cannot connect");
    for (ssize_t sent; *request; request += sent)
        if (!await(fd, POLLOUT, until) ||
            (sent = send(fd, request, strlen(request), MSG_NOSIGNAL)) < 0)
            return fail_errno(error, "cannot connect");
    size_t length = 0;
    for (ssize_t got = 1; got > 0; length += (size_t)got)
        if (!await(fd, POLLIN, until) || (got = read(fd, reply + length, size - 1 - length)) < 0)
            return fail_errno(error, "no answer");
    reply[length] = '\0';
    return 0;
}

json_object *sharing_parse_reply(const char *reply, struct error *error)
{
    char status[80];
    TEXT_PUT(status, "%.*s", (int)strcspn(reply, "\r\n"), reply);
    const char *answer = strstr(reply, "\r\n\r\n");
    if (answer && text_after(strchr(status, ' '), " 200 "))
        return json_parse(answer, strlen(answer), error);
    error_set(error, 0, "it answers '%s'", text_printable(status));
    return NULL;
}

static json_object *ask_erosd(const struct config *config, const char *folder, struct error *error)
{
    AUTO_JSON json_object *question = json_object_new_object();
    json_set_text(question, "path", folder);
    const char *body = json_line(question);
    char claim[CLAIM_SIZE];
    claim_of_request(claim, "POST", FOLDER_STAMP_ROUTE, body, strlen(body));
    AUTO_FREE char *credential = credential_create(claim, error);
    union address address;
    if (!credential || address_find(&address, config->controller, config->port, error) < 0)
        return NULL;
    AUTO_FREE char *request =
        text_format("POST " FOLDER_STAMP_ROUTE " HTTP/1.0\r\n" CREDENTIAL_HEADER
                    ": %s\r\nContent-Length: %zu\r\n\r\n%s",
                    credential, strlen(body), body);
    char reply[4096];
    int status =
        request ? exchange(reply, sizeof reply, &address, request, error) : fail_memory(error);
    return status < 0 ? NULL : sharing_parse_reply(reply, error);
}

int sharing_check(const char *folder, struct error *error)
{
    /* An attempt's files are the controller's. A plain job may name a folder that only that has. */
    enum surroundings surroundings = find_surroundings();
    if (surroundings == ATTEMPT || (surroundings == PLAIN_JOB && access(folder, F_OK) < 0))
        return 0;
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, error) < 0)
        return fail_in(error, "nothing shows that they share %s", folder);
    if (is_controller(&config))
        return 0;

    /* Jobs may be writing into the folder meanwhile, so its time is read before and after. */
    struct folder_stamp before = folder_stamp_of(folder);
    AUTO_JSON json_object *answer = ask_erosd(&config, folder, error);
    if (!answer)
        return fail_in(error, "erosd cannot be asked whether they share %s", folder);
    struct folder_stamp after = folder_stamp_of(folder);
    struct folder_stamp there = folder_stamp_from_json(answer);
    if (!there.exists)
        return fail(error, "the controller has no folder %s that you may use", folder);
    if (!before.exists || before.inode != there.inode || there.changed_ns < before.changed_ns ||
        there.changed_ns > after.changed_ns)
        return fail(error, "%s here is not the controller's folder of that name", folder);
    return 0;
}
