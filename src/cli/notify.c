#include <errno.h>
#include <pwd.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/desk.h"

static const struct usage usage = {
    .operands = "[on|off]",
    .most = 1,
    .about = "Sets or shows whether your desktop tells you when a job starts on this machine.\n",
};

static int set(const char *folder, const char *file, bool on, struct error *error)
{
    if (on) {
        if (unlink(file) < 0 && errno != ENOENT)
            return fail_errno(error, "cannot remove %s", file);
        return 0;
    }
    if (folder_create(folder, 0700, error) < 0)
        return -1;
    return file_replace(file, "", 0, 0644, error);
}

int command_notify(int argc, char **argv)
{
    bool on = false;
    struct error error;
    int first = options_parse(argc, argv, NULL, &usage, &error);
    if (first < 0)
        return complain(&error);
    const char *wish = argv[first];
    if (wish && !parse_switch(wish, &on)) {
        error_set(&error, ERROR_USAGE, "give on or off, not '%s'", wish);
        return complain(&error);
    }
    /* Not $HOME, which the agent cannot know. */
    const struct passwd *user = getpwuid(getuid());
    if (!user) {
        error_set(&error, 0, "user %u has no account", getuid());
        return complain(&error);
    }
    char folder[PATH_MAX];
    char file[PATH_MAX];
    TEXT_PUT(folder, "%s/" DESK_SETTINGS_FOLDER, user->pw_dir);
    TEXT_PUT(file, "%s/" DESK_NO_NOTIFICATIONS, user->pw_dir);
    if (wish && set(folder, file, on, &error) < 0)
        return complain(&error);
    printf("%s is %s when a job starts here\n", user->pw_name,
           access(file, F_OK) == 0 ? "not told" : "told");
    return EXIT_SUCCESS;
}
