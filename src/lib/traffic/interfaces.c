#include "lib/traffic/interfaces.h"

#include <linux/rtnetlink.h>
#include <net/ethernet.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "lib/base/cleanup.h"

#define TCP_IP_HEADER_BYTES 52 /* IPv4, and TCP with timestamps */
#define REPLY_BYTES 32768      /* the most that the kernel sends at once */

static const void *find_attribute(const struct rtattr *attribute, int length, unsigned short type,
                                  int *size)
{
    for (; RTA_OK(attribute, length); attribute = RTA_NEXT(attribute, length))
        if ((attribute->rta_type & NLA_TYPE_MASK) == type) {
            *size = (int)RTA_PAYLOAD(attribute);
            return RTA_DATA(attribute);
        }
    return NULL;
}

static const void *attribute_of(const struct nlmsghdr *message, unsigned short type, int *size)
{
    return find_attribute(IFLA_RTA(NLMSG_DATA(message)), (int)IFLA_PAYLOAD(message), type, size);
}

/* Hardware has no kind. In a container the way out is a virtual link that is on no bridge. */
static bool leads_outside(const struct nlmsghdr *message)
{
    const struct ifinfomsg *link = NLMSG_DATA(message);
    int size;
    const struct rtattr *details = attribute_of(message, IFLA_LINKINFO, &size);
    const char *kind = details ? find_attribute(details, size, IFLA_INFO_KIND, &size) : NULL;
    if (!kind)
        return link->ifi_type != ARPHRD_LOOPBACK;
    return attribute_of(message, IFLA_LINK_NETNSID, &size) &&
           !attribute_of(message, IFLA_MASTER, &size);
}

static void add_interface(struct interfaces *interfaces, const struct nlmsghdr *message)
{
    const struct ifinfomsg *link = NLMSG_DATA(message);
    struct rtnl_link_stats64 counters = {0};
    int size;
    const void *unaligned = attribute_of(message, IFLA_STATS64, &size);
    if (!unaligned || !leads_outside(message) || interfaces->count == INTERFACES_MAX)
        return;
    memcpy(&counters, unaligned, MIN(sizeof counters, (size_t)size));
    int64_t header = TCP_IP_HEADER_BYTES + (link->ifi_type == ARPHRD_ETHER ? ETHER_HDR_LEN : 0);
    interfaces->items[interfaces->count++] =
        (struct interface){link->ifi_index,
                           {.total = {(int64_t)counters.rx_bytes, (int64_t)counters.tx_bytes},
                            .headers = {(int64_t)counters.rx_packets * header,
                                        (int64_t)counters.tx_packets * header}}};
}

static bool read_interfaces(struct interfaces *interfaces)
{
    struct {
        struct nlmsghdr header;
        struct ifinfomsg link;
    } request = {.header = {.nlmsg_len = sizeof request,
                            .nlmsg_type = RTM_GETLINK,
                            .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP}};
    _Alignas(struct nlmsghdr) char reply[REPLY_BYTES];
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || send(fd, &request, sizeof request, 0) < 0)
        return false;
    for (ssize_t size; (size = recv(fd, reply, sizeof reply, 0)) > 0;)
        for (const struct nlmsghdr *message = (void *)reply; NLMSG_OK(message, size);
             message = NLMSG_NEXT(message, size)) {
            if (message->nlmsg_type != RTM_NEWLINK)
                return message->nlmsg_type == NLMSG_DONE;
            add_interface(interfaces, message);
        }
    return false;
}

/* A driver that is reloaded starts from 0 again. */
static void add_growth(struct wire_bytes *sum, const struct wire_bytes *before,
                       const struct wire_bytes *now)
{
    for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
        int64_t total = MAX(0, now->total[way] - before->total[way]);
        sum->total[way] += total;
        sum->headers[way] += MIN(total, MAX(0, now->headers[way] - before->headers[way]));
    }
}

struct wire_bytes interfaces_advance(struct interfaces *last)
{
    struct interfaces now = {0};
    struct wire_bytes sum = {0};
    if (!read_interfaces(&now))
        return sum;
    for (int i = 0; i < now.count; i++)
        for (int j = 0; j < last->count; j++)
            if (now.items[i].index == last->items[j].index)
                add_growth(&sum, &last->items[j].bytes, &now.items[i].bytes);
    *last = now;
    return sum;
}
