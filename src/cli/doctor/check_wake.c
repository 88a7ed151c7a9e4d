/* Whether a magic packet could get from its sender to the node's card. None is sent. */
#include <arpa/inet.h>
#include <string.h>

#include "cli/doctor/checks.h"
#include "cli/doctor/facts.h"
#include "lib/base/text.h"

static in_addr_t address_in(const json_object *interface, const char *key)
{
    struct in_addr address = {0};
    inet_pton(AF_INET, json_text(interface, key), &address);
    return address.s_addr;
}

static bool network_has(const json_object *interface, in_addr_t address)
{
    in_addr_t own = address_in(interface, "address");
    return own && ((own ^ address) & address_in(interface, "netmask")) == 0;
}

static bool is_on_network_of(const json_object *host, in_addr_t address)
{
    JSON_FOREACH (interface, host_fact(host, "interfaces"))
        if (json_child(interface, "mac") && network_has(interface, address))
            return true;
    return false;
}

/* The entry with this MAC that has `key` too, or NULL. A bridge shares its MAC with its card. */
static const json_object *card_of(const json_object *host, const struct mac *mac, const char *key)
{
    char text[MAC_TEXT_SIZE];
    JSON_FOREACH (interface, host_fact(host, "interfaces"))
        if (text_equal(json_text(interface, "mac"), mac_text(text, mac->bytes)) &&
            json_child(interface, key))
            return interface;
    return NULL;
}

/* An address outside the node's LAN may be a router that forwards the packet; that is unknown. */
static bool cannot_reach(const json_object *sender, const json_object *host,
                         const struct node_config *node)
{
    const json_object *card = card_of(host, &node->mac, "address");
    in_addr_t target = node->broadcast.sin_addr.s_addr;
    in_addr_t broadcast = address_in(card, "address") | ~address_in(card, "netmask");
    return card && host_fact(sender, "interfaces") &&
           (target == INADDR_BROADCAST || target == broadcast) &&
           !is_on_network_of(sender, address_in(card, "address"));
}

static void check_card(struct exam *exam, const json_object *host, const struct node_config *node)
{
    char mac[MAC_TEXT_SIZE];
    const json_object *card = card_of(host, &node->mac, "wake_on_lan");
    const char *setting = json_text(card, "wake_on_lan");
    if (!host_fact(host, "interfaces") || text_equal(setting, "on"))
        return;
    if (!card_of(host, &node->mac, "name")) {
        exam_fail(exam, node->name, "None of its network cards has the Mac %s.",
                  mac_text(mac, node->mac.bytes));
        exam_advise(exam, "Set Mac in eros.conf to what 'ip link' shows there for the wired card.");
    } else if (text_equal(setting, "off")) {
        exam_fail(exam, node->name, "Wake-on-LAN is off on %s.", json_text(card, "name"));
        exam_advise(exam, "Run 'ethtool -s %s wol g' there at each boot.", json_text(card, "name"));
    } else {
        exam_warn(exam, node->name, "Its card's driver does not offer Wake-on-LAN.");
        exam_advise(exam,
                    "Turn it on in the firmware, and try 'eros wake --wait' while it is off.");
    }
}

static void check_direct(struct exam *exam, const json_object *host, const struct node_config *node)
{
    if (cannot_reach(exam->controller, host, node)) {
        exam_fail(exam, node->name,
                  "It has 'Wake = direct', but the controller is not on its LAN, and routers do "
                  "not pass a broadcast on.");
        exam_advise(exam, "Use 'Wake = relay', with Relays that are on that LAN.");
    }
}

static void check_relays(struct exam *exam, const json_object *host, const struct node_config *node)
{
    char relays[SETTING_MAX];
    bool all_absent = true;
    TEXT_PUT(relays, "%s", node->relays);
    for (char *rest = relays, *name; (name = strsep(&rest, ","));) {
        const json_object *relay = exam_host(exam, name);
        all_absent &= json_flag(relay, "absent");
        if (cannot_reach(relay, host, node)) {
            exam_fail(exam, node->name, "Its relay %s is not on its LAN.", name);
            exam_advise(exam, "Name only hosts on that LAN in its Relays.");
        }
    }
    if (all_absent) {
        exam_fail(exam, node->name, "None of its relays (%s) is on, so nothing can wake it.",
                  node->relays);
        exam_advise(exam, "Run eros-agent on a host of its LAN that is always on, declare that as "
                          "a [relay], and name it in Relays.");
    }
}

static void check_methods(struct exam *exam, const json_object *host,
                          const struct node_config *node)
{
    for (int i = 0; i < node->wake.count; i++) {
        enum wake_method method = node->wake.items[i];
        if (method != WAKE_COMMAND)
            check_card(exam, host, node);
        if (method == WAKE_DIRECT)
            check_direct(exam, host, node);
        if (method == WAKE_RELAY)
            check_relays(exam, host, node);
    }
}

void check_wake_of(struct exam *exam, const json_object *host)
{
    const struct node_config *node =
        host_is(host, ROLE_NODE) ? config_find_node(exam->config, host_name(host)) : NULL;
    if (!node)
        return;
    exam->examined += json_child(host, "facts") != NULL;
    if (node->wake.count == 0) {
        exam_warn(exam, node->name, "Waking is off, so jobs wait until its owner switches it on.");
        exam_advise(exam, "If its owner agrees, add 'Wake = ...' to its section of eros.conf.");
        return;
    }
    check_methods(exam, host, node);
    if (*json_text(host, "missing_wake_program")) {
        exam_fail(exam, node->name, "Its WakeCommand runs %s, which the controller lacks.",
                  json_text(host, "missing_wake_program"));
        exam_advise(exam, "Install that program there and make it executable, or mend the path.");
    }
    if (*json_text(host, "wake_failure")) {
        exam_fail(exam, node->name, "When it was last needed, %s.",
                  json_text(host, "wake_failure"));
        exam_advise(exam, "See that it has power and that its firmware allows waking, then try "
                          "'eros wake --wait' as root.");
    }
}
