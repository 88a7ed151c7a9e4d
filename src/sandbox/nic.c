/* The network cards of the sandbox's hosts, as far as they work without power: Wake-on-LAN. */
#include <arpa/inet.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/log.h"
#include "lib/base/options.h"

#define DISCARD_PORT 9
#define MAC_BYTES 6
#define MAC_REPEATS 16
#define MAGIC_BYTES ((size_t)MAC_BYTES * (1 + MAC_REPEATS))

static const struct usage usage = {
    .operands = "INTERFACE",
    .least = 1,
    .most = 1,
    .about =
        "Prints \"magic MAC SENDER\" for each magic packet that reaches UDP port 9 on INTERFACE.\n",
};

/* Six bytes of 0xFF, then the address sixteen times. */
static bool is_magic(const unsigned char *bytes)
{
    const unsigned char *mac = bytes + MAC_BYTES;
    return memcmp(bytes, "\xFF\xFF\xFF\xFF\xFF\xFF", MAC_BYTES) == 0 &&
           memcmp(mac, mac + MAC_BYTES, (size_t)MAC_BYTES * (MAC_REPEATS - 1)) == 0;
}

/* A card looks for the pattern anywhere in a frame. */
static const unsigned char *find_mac(const unsigned char *packet, size_t size)
{
    for (size_t at = 0; at + MAGIC_BYTES <= size; at++)
        if (is_magic(packet + at))
            return packet + at + MAC_BYTES;
    return NULL;
}

static int report_packets(const char *interface, struct error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(DISCARD_PORT)};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, interface, strlen(interface)) < 0 ||
        bind(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return fail_errno(error, "cannot listen on %s", interface);
    for (;;) {
        unsigned char packet[1500];
        socklen_t length = sizeof address;
        ssize_t size = recvfrom(fd, packet, sizeof packet, 0, (struct sockaddr *)&address, &length);
        if (size < 0)
            return fail_errno(error, "cannot receive on %s", interface);
        const unsigned char *mac = find_mac(packet, (size_t)size);
        if (mac)
            printf("magic %02x:%02x:%02x:%02x:%02x:%02x %s\n", mac[0], mac[1], mac[2], mac[3],
                   mac[4], mac[5], inet_ntoa(address.sin_addr));
    }
}

int main(int argc, char **argv)
{
    struct error error;
    int first = options_parse(argc, argv, NULL, &usage, &error);
    if (first < 0)
        return complain(&error);
    setlinebuf(stdout);
    report_packets(argv[first], &error);
    log_line("%s", error.text);
    return EXIT_FAILURE;
}
