/*
 * eros-desk: the agent's voice on the desktop, for as long as jobs run.
 *
 * A session bus belongs to its user, who can make it say anything, or nothing. So the agent never
 * connects to one. It starts this program, which becomes that user first, and it neither reads from
 * it nor waits for it.
 */
#include <grp.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <pwd.h>
#include <sys/prctl.h>

#include "desk/notification.h"
#include "desk/stay_awake.h"
#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/options.h"
#include "lib/base/text.h"

#define ROUND_MILLISECONDS 1000
#define STUCK_SECONDS 60

static const struct usage usage = {
    .operands = "UID",
    .least = 1,
    .most = 1,
    .about = "For eros-agent. As that user, it keeps the desktop from suspending for idleness,\n"
             "and shows each packet on its standard input as a notification, until that ends.\n",
};

struct desk {
    char address[64];
    char no_notifications[PATH_MAX];
    sd_bus *bus;
    struct notification notification;
    struct gnome gnome;
    struct kde kde;
};

static int become(struct desk *desk, uid_t uid, struct error *error)
{
    const struct passwd *user = getpwuid(uid);
    if (!user)
        return fail(error, "user %u sits at this machine, but has no account", uid);
    gid_t gid = user->pw_gid;
    TEXT_PUT(desk->address, "unix:path=/run/user/%u/bus", uid);
    TEXT_PUT(desk->no_notifications, "%s/" DESK_NO_NOTIFICATIONS, user->pw_dir);
    if (initgroups(user->pw_name, gid) < 0 || setresgid(gid, gid, gid) < 0 ||
        setresuid(uid, uid, uid) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        return fail_errno(error, "cannot become user %u", uid);
    return 0;
}

static void run_round(struct desk *desk)
{
    alarm(STUCK_SECONDS);
    gnome_stay_awake(&desk->gnome);
    if (!bus_is_alive(&desk->bus)) {
        desk->bus = bus_connect(desk->address);
        desk->kde = (struct kde){0};
        desk->notification.id = 0;
    }
    if (!desk->bus)
        return;
    notification_follow(&desk->notification, desk->bus);
    kde_stay_awake(&desk->kde, desk->bus);
}

/* Waits for a round's time at most. False once the agent has hung up. */
static bool hear_agent(struct desk *desk)
{
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, ROUND_MILLISECONDS) <= 0)
        return true;
    char title[DESK_TITLE_SIZE] = "";
    if (read(STDIN_FILENO, title, sizeof title - 1) <= 0)
        return false;
    if (access(desk->no_notifications, F_OK) < 0)
        notification_set(&desk->notification, title);
    return true;
}

int main(int argc, char **argv)
{
    struct error error;
    int first = options_parse(argc, argv, NULL, &usage, &error);
    if (first < 0)
        return complain(&error);
    char *end;
    unsigned long uid = strtoul(argv[first], &end, 10);
    if (end == argv[first] || *end || uid >= (uid_t)-1) {
        log_line("'%s' is not a user's number", argv[first]);
        return EXIT_USAGE;
    }
    /* From here on it is not the agent's child, so the user cannot make the agent wait. */
    if (daemon(false, true) < 0)
        return EXIT_FAILURE;
    alarm(STUCK_SECONDS);
    static struct desk desk;
    if (become(&desk, (uid_t)uid, &error) < 0) {
        log_line("%s", error.text);
        return EXIT_FAILURE;
    }
    setlocale(LC_CTYPE, "C.UTF-8");
    while (hear_agent(&desk))
        run_round(&desk);
    notification_withdraw(&desk.notification, desk.bus);
    return EXIT_SUCCESS;
}
