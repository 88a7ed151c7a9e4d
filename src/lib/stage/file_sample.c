#include "lib/stage/file_sample.h"

#include <sys/param.h>
#include <unistd.h>

#include "lib/base/text.h"

#define END_BYTES 4096

void file_sample(char sample[DIGEST_SIZE], int fd, int64_t size)
{
    char ends[2 * END_BYTES];
    ssize_t length = MIN(size, END_BYTES);
    *sample = '\0';
    if (pread(fd, ends, (size_t)length, 0) == length &&
        pread(fd, ends + length, (size_t)length, size - length) == length)
        digest_of(sample, ends, 2 * (size_t)length);
}

bool file_sample_matches(int fd, int64_t size, const char *sample)
{
    char present[DIGEST_SIZE];
    file_sample(present, fd, size);
    return *present && text_equal(present, sample);
}
