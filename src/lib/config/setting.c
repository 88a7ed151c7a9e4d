#include "lib/config/setting.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/hours.h"

#define LIST_SEPARATORS ",; \t\"'"
#define DISCARD_PORT 9

static bool read_text(const char *value, void *field)
{
    return text_put(field, SETTING_MAX, "%s", value);
}

/* One colon would be a port; an IPv6 address has more. */
static bool read_host(const char *value, void *field)
{
    const char *colon = strchr(value, ':');
    return !strpbrk(value, " \t/,;\"'") && (!colon || strchr(colon + 1, ':')) &&
           read_text(value, field);
}

/* These paths go into interpreter lines and Slurm's file name patterns. */
static bool read_path(const char *value, void *field)
{
    return value[0] == '/' && !strpbrk(value, " \t%\\") && read_text(value, field);
}

static bool read_list(const char *value, void *field)
{
    char *list = field;
    bool fits = true;
    for (*list = '\0'; *(value += strspn(value, LIST_SEPARATORS));
         value += strcspn(value, LIST_SEPARATORS))
        fits &= text_append(list, SETTING_MAX, "%s%.*s", *list ? "," : "",
                            (int)strcspn(value, LIST_SEPARATORS), value);
    return fits;
}

static bool read_port(const char *value, void *field)
{
    return parse_count(value, 1, 65535, field);
}

static bool read_delay(const char *value, void *field)
{
    return parse_duration(value, field);
}

static bool read_duration(const char *value, void *field)
{
    return read_delay(value, field) && *(int *)field > 0;
}

static bool read_size(const char *value, void *field)
{
    return parse_mebibytes(value, field);
}

static bool read_percent(const char *value, void *field)
{
    char number[8];
    size_t length = strcspn(value, " %");
    return !value[length + strspn(value + length, " %")] &&
           TEXT_PUT(number, "%.*s", (int)length, value) && parse_count(number, 0, 100, field);
}

static bool read_switch(const char *value, void *field)
{
    return parse_switch(value, field);
}

static bool read_hours(const char *value, void *field)
{
    return hours_parse(value, field, &(struct error){0}) == 0;
}

/* Linux joins the bytes with colons, Windows with hyphens, and switches pair them with dots. */
static bool read_mac(const char *value, void *field)
{
    struct mac *mac = field;
    for (int i = 0; i < MAC_SIZE; i++, value += 2) {
        value += i > 0 && *value && strchr(":-. ", *value);
        if (!isxdigit((unsigned char)value[0]) || !isxdigit((unsigned char)value[1]))
            return false;
        mac->bytes[i] = (unsigned char)strtol((char[]){value[0], value[1], '\0'}, NULL, 16);
    }
    mac->given = true;
    return !*value;
}

static bool read_broadcast(const char *value, void *field)
{
    struct sockaddr_in *address = field;
    const char *colon = strchrnul(value, ':');
    char host[INET_ADDRSTRLEN];
    int port = DISCARD_PORT;
    if (!TEXT_PUT(host, "%.*s", (int)(colon - value), value) ||
        (*colon && !read_port(colon + 1, &port)))
        return false;
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    return inet_pton(AF_INET, host, &address->sin_addr) == 1;
}

static bool add_address(struct addresses *addresses, const char *word)
{
    int family = strchr(word, ':') ? AF_INET6 : AF_INET;
    struct in6_addr binary;
    char text[INET6_ADDRSTRLEN];
    if (inet_pton(family, word, &binary) != 1 || !inet_ntop(family, &binary, text, sizeof text))
        return false;
    for (int i = 0; i < addresses->count; i++)
        if (text_equal(addresses->items[i], text))
            return true;
    if (addresses->count == HOST_ADDRESSES_MAX)
        return false;
    memcpy(addresses->items[addresses->count++], text, sizeof text);
    return true;
}

static bool read_addresses(const char *value, void *field)
{
    struct addresses *addresses = field;
    char list[SETTING_MAX];
    char *position;
    addresses->count = 0;
    if (!read_list(value, list))
        return false;
    for (const char *word = strtok_r(list, ",", &position); word;
         word = strtok_r(NULL, ",", &position))
        if (!add_address(addresses, word))
            return false;
    return true;
}

const char *wake_method_name(enum wake_method method)
{
    static const char *const names[] = {
        [WAKE_DIRECT] = "direct", [WAKE_RELAY] = "relay", [WAKE_COMMAND] = "command"};
    return names[method];
}

static bool read_wake_methods(const char *value, void *field)
{
    struct wake_methods *methods = field;
    char list[SETTING_MAX];
    char *position;
    bool on;
    methods->count = 0;
    if ((parse_switch(value, &on) && !on) || strcasecmp(value, "none") == 0)
        return true;
    TEXT_PUT(list, "%s", value);
    for (const char *word = strtok_r(list, LIST_SEPARATORS, &position); word;
         word = strtok_r(NULL, LIST_SEPARATORS, &position)) {
        enum wake_method method = 0;
        while (method < WAKE_METHOD_COUNT && strcasecmp(word, wake_method_name(method)) != 0)
            method++;
        if (method == WAKE_METHOD_COUNT || methods->count == WAKE_METHOD_COUNT)
            return false;
        methods->items[methods->count++] = method;
    }
    return true;
}

const struct setting_kind setting_command = {read_text, "a shorter command"};
const struct setting_kind setting_host = {read_host, "one host name or address, without a port"};
const struct setting_kind setting_path = {read_path, "an absolute path without spaces, % or \\"};
const struct setting_kind setting_list = {read_list, "a shorter list"};
const struct setting_kind setting_port = {read_port, "a port from 1 to 65535"};
const struct setting_kind setting_duration = {read_duration, "a duration, such as 10s or 5m"};
const struct setting_kind setting_delay = {read_delay, "a duration, such as 0, 10s or 5m"};
const struct setting_kind setting_size = {read_size, "a size, such as 512M or 2G"};
const struct setting_kind setting_percent = {read_percent, "a percentage from 0 to 100"};
const struct setting_kind setting_switch = {read_switch, "yes or no"};
const struct setting_kind setting_hours = {read_hours, HOURS_FORM};
const struct setting_kind setting_mac = {read_mac, "six bytes, such as 02:00:5e:10:00:01"};
const struct setting_kind setting_broadcast = {read_broadcast,
                                               "an IPv4 address, with :PORT if that is not 9"};
const struct setting_kind setting_addresses = {
    read_addresses, "up to four IPv4 or IPv6 addresses, as numbers and not as names"};
const struct setting_kind setting_wake_methods = {
    read_wake_methods, "none, or any of direct, relay and command in the order to try them"};
