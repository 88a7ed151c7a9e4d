#include <assert.h>
#include <libgen.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0)
        fd = memfd_create("input", MFD_CLOEXEC);
    if (ftruncate(fd, 0) < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    TEXT_PUT(path, "/proc/self/fd/%d", fd);
    return path;
}

char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    assert(text);
    return memcpy(text, data, size);
}

static char folder[PATH_MAX];

static void remove_folder(void)
{
    folder_remove(folder, &(struct error){0});
}

const char *fuzz_folder(void)
{
    if (*folder)
        return folder;
    const char *parent = getenv("TMPDIR");
    TEXT_PUT(folder, "%s/eros-fuzz-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder) || atexit(remove_folder) != 0)
        abort();
    return folder;
}

const char *fuzz_write(const char *name, const void *data, size_t size)
{
    static char path[PATH_MAX];
    char parent[PATH_MAX];
    struct error error;
    TEXT_PUT(path, "%s/%s", fuzz_folder(), name);
    TEXT_PUT(parent, "%s", path);
    if (folder_create(dirname(parent), 0700, &error) < 0 ||
        file_replace(path, data, size, 0600, &error) < 0)
        abort();
    return path;
}
