/* Tells sbatch on another host what identifies a folder of the controller. */
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>

#include "erosd/attempts/handlers.h"
#include "lib/job/folder_stamp.h"
#include "lib/stage/identity.h"

int handle_folder_stamp(void *context, struct request *request, struct error *error)
{
    (void)context;
    const char *path = json_text(request->json, "path");
    if (*path != '/')
        return fail_code(error, EINVAL, "the folder's path is not a full one");
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[16384];
    getpwuid_r(request->sender, &entry, strings, sizeof strings, &found);
    if (!found)
        return fail_code(error, EACCES, "the controller has no user %u", request->sender);

    struct identity user;
    identity_load(&user, found->pw_uid, found->pw_gid);
    struct error absent;
    AUTO_CLOSE int fd = identity_open(&user, path, O_RDONLY | O_DIRECTORY, 0, &absent);
    ACT_AS(&user);
    struct folder_stamp stamp = folder_stamp_of_open(fd);
    folder_stamp_to_json(request->reply, &stamp);
    return 0;
}
