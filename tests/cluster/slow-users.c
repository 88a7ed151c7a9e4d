/* Preloaded, it stands in for a directory service that hangs until the test lets it answer. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

typedef int look_up_t(uid_t, struct passwd *, char *, size_t, struct passwd **);

__attribute__((visibility("default"))) int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer,
                                                      size_t size, struct passwd **found)
{
    if (uid != 0)
        close(creat("/var/tmp/looking-up", 0600));
    while (uid != 0 && access("/var/tmp/users-answer", F_OK) < 0)
        usleep(100000);
    look_up_t *look_up;
    *(void **)&look_up = dlsym(RTLD_NEXT, "getpwuid_r");
    return look_up(uid, entry, buffer, size, found);
}
