/*
 * The loads of owner.py, which compiles this on the node.
 *
 *   frames COUNT   does a frame's work every 16 ms, and prints how long each took from its time
 *   spin           wants one CPU, and never sleeps
 *   write FILE     writes and flushes the file over and over
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NANOSECONDS 1000000000L
#define FRAME_NANOSECONDS 16000000L
#define PIXELS ((size_t)1920 * 1080)
#define BLOCK_BYTES (1 << 20)
#define FILE_BLOCKS 512

static volatile uint32_t pixels[PIXELS];

static int64_t nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

static void draw(void)
{
    static uint32_t noise = 1;
    for (size_t i = 0; i < PIXELS; i++) {
        noise ^= noise << 13;
        noise ^= noise >> 17;
        noise ^= noise << 5;
        pixels[i] = noise;
    }
}

/* As with a display, a frame that is late makes the next one wait for the following turn. */
static int run_frames(long count)
{
    draw();
    int64_t due = nanoseconds_now();
    for (long frame = 0; frame < count; frame++) {
        while (due <= nanoseconds_now())
            due += FRAME_NANOSECONDS;
        struct timespec wake = {due / NANOSECONDS, due % NANOSECONDS};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
        draw();
        printf("%.6f\n", (double)(nanoseconds_now() - due) / NANOSECONDS);
    }
    return EXIT_SUCCESS;
}

static int write_for_ever(const char *path)
{
    static char block[BLOCK_BYTES];
    memset(block, 'x', sizeof block);
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    for (off_t i = 0; pwrite(fd, block, sizeof block, i * BLOCK_BYTES) > 0;) {
        i = (i + 1) % FILE_BLOCKS;
        if (i == 0)
            fdatasync(fd);
    }
    perror(path);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "frames") == 0)
        return run_frames(strtol(argv[2], NULL, 10));
    if (argc == 3 && strcmp(argv[1], "write") == 0)
        return write_for_ever(argv[2]);
    if (argc != 2 || strcmp(argv[1], "spin") != 0)
        return EXIT_FAILURE;
    for (volatile uint64_t turns = 0;; turns++)
        ;
}
