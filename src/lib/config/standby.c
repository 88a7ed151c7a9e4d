#include "lib/config/standby.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

static const char *path_in(char path[PATH_MAX], const char *state_dir)
{
    text_put(path, PATH_MAX, "%s/disabled", state_dir);
    return path;
}

bool standby_is_on(const char *state_dir)
{
    char path[PATH_MAX];
    return access(path_in(path, state_dir), F_OK) == 0;
}

int standby_begin(const char *state_dir, struct error *error)
{
    char path[PATH_MAX];
    return access(state_dir, F_OK) < 0 ? 0
                                       : file_replace(path_in(path, state_dir), "", 0, 0644, error);
}

int standby_end(const char *state_dir, struct error *error)
{
    char path[PATH_MAX];
    return unlink(path_in(path, state_dir)) == 0 || errno == ENOENT
               ? 0
               : fail_errno(error, "cannot remove %s", path);
}
