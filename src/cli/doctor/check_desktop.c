/* What a desktop's own system does to us. */
#include <string.h>

#include "cli/doctor/checks.h"
#include "lib/base/text.h"

/* NetworkManager takes a link down as a suspend begins, unless the card is to wake the machine. */
static void check_links(struct exam *exam, const json_object *host)
{
    const char *dropped = NULL;
    JSON_FOREACH (interface, host_fact(host, "interfaces")) {
        if (!json_flag(interface, "is_hardware") || !json_child(interface, "address"))
            continue;
        if (!json_flag(interface, "has_network_manager") ||
            text_equal(json_text(interface, "wake_on_lan"), "on"))
            return;
        dropped = dropped ? dropped : json_text(interface, "name");
    }
    if (!dropped)
        return;
    exam_warn(exam, host_name(host),
              "NetworkManager drops %s as a suspend begins, so a job's last checkpoint stays on "
              "its disk until it is back.",
              dropped);
    exam_advise(exam, "It spares a wired card with Wake-on-LAN on: run 'nmcli connection modify "
                      "NAME 802-3-ethernet.wake-on-lan magic' there, and reconnect.");
}

static void check_kernel(struct exam *exam, const json_object *host)
{
    if (!strcasestr(json_text(json_child(host, "facts"), "kernel"), "microsoft"))
        return;
    exam_warn(exam, host_name(host),
              "It runs under WSL2, where NVML shows no processes, so the agent cannot see its "
              "owner use the GPU.");
    exam_advise(exam, "Have the owner run 'eros pause' and 'eros resume', or boot Linux itself.");
}

void check_desktop_of(struct exam *exam, const json_object *host)
{
    if (!host_is(host, ROLE_NODE) || !json_child(host, "facts"))
        return;
    exam->examined++;
    check_links(exam, host);
    check_kernel(exam, host);
}
