/* The input is a saved digest cache without the digest that ends it, which no search would find. */
#include <assert.h>
#include <limits.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/stage/digest_cache.h"
#include "tests/fuzz/fuzz.h"

#define HEADING "eros digests v1\n"
#define OTHER_DIGEST "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

struct record {
    uint64_t device;
    uint64_t inode;
    int64_t size;
    uint64_t changed_ns;
    unsigned char digest[32];
};

/* The cache outlives an input, so inputs share a few files. Those also crowd their buckets. */
static struct record narrow_records(char *file, size_t size)
{
    struct record record = {0};
    for (size_t at = strlen(HEADING); at + sizeof record <= size; at += sizeof record) {
        memcpy(&record, file + at, sizeof record);
        record.device &= 0x800000000000000f;
        record.inode &= 0x800000000000001f;
        memcpy(file + at, &record, sizeof record);
    }
    return record;
}

static bool recalls(const struct stat *status, const char *expected)
{
    char digest[DIGEST_SIZE];
    return digest_cache_recall(status, digest) && text_equal(digest, expected);
}

static void check_saving(const struct stat *status, const char *digest)
{
    char path[PATH_MAX];
    struct error error;
    TEXT_PUT(path, "%s/digests", fuzz_folder());
    assert(digest_cache_save(path, &error) == 0);
    digest_cache_remember(status, OTHER_DIGEST);
    digest_cache_load(path);
    assert(recalls(status, digest));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *file = malloc(size + DIGEST_SIZE);
    assert(file);
    struct record last = narrow_records(memcpy(file, data, size), size);
    digest_of(file + size, file, size);
    struct stat status = {.st_dev = last.device, .st_ino = last.inode, .st_size = last.size};
    status.st_ctim.tv_sec = (time_t)(last.changed_ns / 1000000000);
    status.st_ctim.tv_nsec = (long)(last.changed_ns % 1000000000);
    char digest[DIGEST_SIZE] = "";
    for (size_t i = 0; i < sizeof last.digest; i++)
        TEXT_APPEND(digest, "%02x", last.digest[i]);

    digest_cache_remember(&status, OTHER_DIGEST);
    file[size / 2] ^= 1;
    digest_cache_load(fuzz_file((uint8_t *)file, size + DIGEST_SIZE));
    assert(recalls(&status, OTHER_DIGEST) == (last.inode != 0));
    file[size / 2] ^= 1;
    digest_cache_load(fuzz_file((uint8_t *)file, size + DIGEST_SIZE));
    if (last.inode == 0)
        assert(!digest_cache_recall(&status, digest));
    else if (text_after(file, HEADING))
        check_saving(&status, digest);
    else
        assert(recalls(&status, OTHER_DIGEST));
    return 0;
}
