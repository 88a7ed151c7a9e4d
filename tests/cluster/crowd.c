/*
 * Usage: crowd HOST|SOCKET COUNT [PATH LENGTH]
 * Opens COUNT connections to a daemon, and holds them for a minute in the background. With a PATH,
 * each begins a POST of LENGTH bytes with a good credential, and never sends the body.
 */
#include <sys/un.h>

#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/address.h"
#include "lib/net/claim.h"
#include "lib/net/credential.h"

#define EROSD_PORT 290

static int open_connection(const char *daemon, struct error *error)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    union address remote;
    bool is_local = *daemon == '/';
    TEXT_PUT(local.sun_path, "%s", daemon);
    if (!is_local && address_find(&remote, daemon, EROSD_PORT, error) < 0)
        return -1;
    const struct sockaddr *address = is_local ? (struct sockaddr *)&local : &remote.any;
    int fd = socket(address->sa_family, SOCK_STREAM, 0);
    if (fd >= 0 && connect(fd, address, is_local ? sizeof local : sizeof remote) == 0)
        return fd;
    error_set_errno(error, "cannot connect");
    release_descriptor(&fd);
    return -1;
}

/* Returns once the daemon has said "100 Continue", or has refused. */
static int begin_request(int fd, const char *path, const char *length, struct error *error)
{
    char claim[CLAIM_SIZE];
    claim_of_request(claim, "POST", path, "", 0);
    AUTO_FREE char *credential = credential_create(claim, error);
    if (!credential)
        return -1;
    dprintf(fd, "POST %s HTTP/1.1\r\nHost: x\r\n%s: %s\r\n", path, CREDENTIAL_HEADER, credential);
    dprintf(fd, "Expect: 100-continue\r\nContent-Length: %s\r\n\r\n", length);
    return read(fd, claim, 1) == 1 ? 0 : fail(error, "no answer");
}

int main(int argc, char **argv)
{
    struct error error;
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--) {
        int fd = open_connection(argv[1], &error);
        if (fd < 0 || (argc > 4 && begin_request(fd, argv[3], argv[4], &error) < 0)) {
            log_line("%s", error.text);
            return EXIT_FAILURE;
        }
    }
    pid_t holder = fork();
    if (holder != 0)
        return printf("%d\n", holder) < 0;
    close_range(STDIN_FILENO, STDERR_FILENO, 0);
    return (int)sleep(60);
}
