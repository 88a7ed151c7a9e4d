#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>

#include "cli/doctor/facts.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define DEVICE_FILE_MAX 65536

static void set_address(json_object *entry, const char *key, const struct sockaddr *address)
{
    char text[INET_ADDRSTRLEN];
    json_set_text(
        entry, key,
        inet_ntop(AF_INET, &((const struct sockaddr_in *)address)->sin_addr, text, sizeof text));
}

static void describe_card(json_object *entry, int fd, const char *name)
{
    struct ifreq request = {0};
    TEXT_PUT(request.ifr_name, "%s", name);
    if (ioctl(fd, SIOCGIFHWADDR, &request) < 0 || request.ifr_hwaddr.sa_family != ARPHRD_ETHER)
        return;
    char mac[MAC_TEXT_SIZE];
    json_set_text(entry, "mac", mac_text(mac, (unsigned char *)request.ifr_hwaddr.sa_data));
    struct ethtool_wolinfo wake = {.cmd = ETHTOOL_GWOL};
    request.ifr_data = (void *)&wake;
    if (ioctl(fd, SIOCETHTOOL, &request) != 0)
        return;
    if (wake.wolopts & WAKE_MAGIC)
        json_set_text(entry, "wake_on_lan", "on");
    else
        json_set_text(entry, "wake_on_lan", wake.supported & WAKE_MAGIC ? "off" : "unsupported");
}

/* NetworkManager keeps a file of keys for each interface, by its index. */
static void describe_management(json_object *entry, const char *name)
{
    char path[PATH_MAX];
    struct error absent;
    TEXT_PUT(path, "/sys/class/net/%s/device", name);
    json_set_flag(entry, "is_hardware", access(path, F_OK) == 0);
    TEXT_PUT(path, "/run/NetworkManager/devices/%u", if_nametoindex(name));
    AUTO_FREE char *keys = file_read(path, DEVICE_FILE_MAX, NULL, &absent);
    json_set_flag(entry, "has_network_manager", keys && strstr(keys, "\nmanaged=true"));
}

const char *mac_text(char text[MAC_TEXT_SIZE], const unsigned char bytes[MAC_SIZE])
{
    text_put(text, MAC_TEXT_SIZE, "%02x:%02x:%02x:%02x:%02x:%02x", bytes[0], bytes[1], bytes[2],
             bytes[3], bytes[4], bytes[5]);
    return text;
}

json_object *facts_of_interfaces(void)
{
    struct ifaddrs *list;
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || getifaddrs(&list) < 0)
        return NULL;
    json_object *interfaces = json_object_new_array();
    for (const struct ifaddrs *item = list; item; item = item->ifa_next) {
        int family = item->ifa_addr ? item->ifa_addr->sa_family : AF_UNSPEC;
        if ((family != AF_INET && family != AF_PACKET) || item->ifa_flags & IFF_LOOPBACK)
            continue;
        json_object *entry = json_append(interfaces, json_object_new_object());
        json_set_text(entry, "name", item->ifa_name);
        describe_card(entry, fd, item->ifa_name);
        describe_management(entry, item->ifa_name);
        if (family == AF_INET) {
            set_address(entry, "address", item->ifa_addr);
            set_address(entry, "netmask", item->ifa_netmask);
        }
    }
    freeifaddrs(list);
    return interfaces;
}
