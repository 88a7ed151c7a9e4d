/* Moves a given number of bytes between a job and a server in the sandbox. */
#include <arpa/inet.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define PORT 7000

static const char usage[] = "Usage: flow serve ADDRESS\n"
                            "       flow get|put ADDRESS BYTES [mptcp]\n";

struct order {
    int64_t down;
    int64_t up;
};

static bool pump(int fd, bool sends, int64_t bytes)
{
    static char buffer[1 << 16];
    for (ssize_t done; bytes > 0; bytes -= done) {
        size_t size = MIN(sizeof buffer, (size_t)bytes);
        if ((done = sends ? write(fd, buffer, size) : read(fd, buffer, size)) <= 0)
            return false;
    }
    return true;
}

static int open_socket(bool multipath)
{
    return socket(AF_INET, SOCK_STREAM, multipath ? IPPROTO_MPTCP : 0);
}

static bool serve(const struct sockaddr_in *address)
{
    int listener = open_socket(true);
    if (listener < 0)
        listener = open_socket(false);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (const void *)address, sizeof *address) < 0 || listen(listener, 64) < 0)
        return false;
    signal(SIGCHLD, SIG_IGN);
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        struct order order;
        if (fork() == 0)
            _exit(recv(fd, &order, sizeof order, MSG_WAITALL) != sizeof order ||
                  !pump(fd, false, order.up) || !pump(fd, true, order.down));
    }
    return false;
}

/* A put ends with one byte back, which shows that all has arrived. */
static bool transfer(const struct sockaddr_in *address, bool puts, int64_t bytes, bool multipath)
{
    struct order order = {.down = puts ? 1 : bytes, .up = puts ? bytes : 0};
    int fd = open_socket(multipath);
    return connect(fd, (const void *)address, sizeof *address) == 0 &&
           write(fd, &order, sizeof order) == sizeof order && pump(fd, true, order.up) &&
           pump(fd, false, order.down);
}

int main(int argc, char **argv)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    if (argc < 3 || inet_pton(AF_INET, argv[2], &address.sin_addr) != 1) {
        fputs(usage, stderr);
        return 2;
    }
    if (argc == 3
            ? serve(&address)
            : transfer(&address, strcmp(argv[1], "put") == 0, strtoll(argv[3], NULL, 10), argc > 4))
        return 0;
    perror("flow");
    return 1;
}
