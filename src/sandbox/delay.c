/*
 * The length of a line, for kernels without netem. Each frame that leaves through a tap device
 * comes back in through it a fixed time later. Frames keep their offload headers, so the kernel
 * neither splits nor checksums them for us.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/options.h"

#define MAX_FRAME_BYTES (1 << 17)
#define MAX_FRAMES 16384 /* in flight; further ones wait in the device, which drops the excess */

static const struct usage usage = {
    .operands = "TAP MILLISECONDS",
    .least = 2,
    .most = 2,
    .about = "Returns each frame that is sent through the device TAP after that time.\n",
};

struct frame {
    double due;
    size_t size;
    void *bytes;
};

struct line {
    int tap;
    double seconds;
    size_t oldest;
    size_t count;
    struct frame ring[MAX_FRAMES];
};

static int open_tap(struct line *line, const char *name, struct error *error)
{
    struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    line->tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    if (line->tap < 0 || ioctl(line->tap, TUNSETIFF, &request) < 0 ||
        ioctl(line->tap, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4) < 0)
        return fail_errno(error, "cannot open the tap device %s", name);
    return 0;
}

static int take_frame(struct line *line, struct error *error)
{
    static char buffer[MAX_FRAME_BYTES];
    ssize_t size = read(line->tap, buffer, sizeof buffer);
    if (size <= 0)
        return errno == EAGAIN ? 0 : fail_errno(error, "cannot read a frame");
    void *bytes = malloc((size_t)size);
    if (!bytes)
        return fail_memory(error);
    line->ring[(line->oldest + line->count++) % MAX_FRAMES] = (struct frame){
        .due = clock_seconds() + line->seconds,
        .size = (size_t)size,
        .bytes = memcpy(bytes, buffer, (size_t)size),
    };
    return 0;
}

/* Returns the milliseconds until the next frame is due, or -1 if there is none. */
static int return_due_frames(struct line *line)
{
    for (; line->count > 0; line->count--, line->oldest = (line->oldest + 1) % MAX_FRAMES) {
        struct frame *frame = &line->ring[line->oldest];
        int wait = (int)((frame->due - clock_seconds()) * 1000 + 0.5);
        if (wait > 0)
            return wait;
        if (write(line->tap, frame->bytes, frame->size) < 0)
            log_line("a frame is lost: %s", strerror(errno));
        free(frame->bytes);
    }
    return -1;
}

static int carry_frames(struct line *line, struct error *error)
{
    for (;;) {
        int wait = return_due_frames(line);
        struct pollfd tap = {.fd = line->count < MAX_FRAMES ? line->tap : -1, .events = POLLIN};
        if (poll(&tap, 1, wait) > 0 && take_frame(line, error) < 0)
            return -1;
    }
}

int main(int argc, char **argv)
{
    static struct line line;
    struct error error;
    int first = options_parse(argc, argv, NULL, &usage, &error);
    if (first < 0)
        return complain(&error);
    char *end;
    line.seconds = strtod(argv[first + 1], &end) / 1000;
    if (*end) {
        log_line("'%s' is not a number of milliseconds", argv[first + 1]);
        return EXIT_USAGE;
    }
    if (open_tap(&line, argv[first], &error) == 0)
        carry_frames(&line, &error);
    log_line("%s", error.text);
    return EXIT_FAILURE;
}
