#include "kg/out_file.h"

#include <libgen.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/text.h"

int out_file_prepare(const char *option, const char *path, struct error *error)
{
    if (!path)
        return 0;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail_usage(error, "--%s takes a plain file, and %s is not one", option, path);
    char copy[PATH_MAX];
    TEXT_PUT(copy, "%s", path);
    return folder_create(dirname(copy), 0777, error);
}
