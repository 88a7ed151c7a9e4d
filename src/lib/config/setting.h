/* The kinds of value that eros.conf holds. */
#ifndef EROS_CONFIG_SETTING_H
#define EROS_CONFIG_SETTING_H

#include <netinet/in.h>
#include <stdbool.h>

#define SETTING_MAX 192
#define MAC_SIZE 6
#define HOST_ADDRESSES_MAX 4

struct mac {
    bool given;
    unsigned char bytes[MAC_SIZE];
};

/* Numeric, since DNS may lie behind the path that has failed. Each as inet_ntop writes it. */
struct addresses {
    int count;
    char items[HOST_ADDRESSES_MAX][INET6_ADDRSTRLEN];
};

enum wake_method {
    WAKE_DIRECT,
    WAKE_RELAY,
    WAKE_COMMAND,
    WAKE_METHOD_COUNT,
};

struct wake_methods {
    int count;
    enum wake_method items[WAKE_METHOD_COUNT];
};

const char *wake_method_name(enum wake_method method);

struct setting_kind {
    bool (*read)(const char *value, void *field);
    const char *form; /* completes "give ..." */
};

/* Each with the type of its field. */
extern const struct setting_kind setting_command;      /* char[SETTING_MAX] */
extern const struct setting_kind setting_host;         /* likewise */
extern const struct setting_kind setting_path;         /* likewise */
extern const struct setting_kind setting_list;         /* likewise, joined by commas */
extern const struct setting_kind setting_port;         /* int */
extern const struct setting_kind setting_duration;     /* int, seconds from 1 */
extern const struct setting_kind setting_delay;        /* int, seconds from 0 */
extern const struct setting_kind setting_size;         /* int, MiB */
extern const struct setting_kind setting_percent;      /* int */
extern const struct setting_kind setting_switch;       /* bool */
extern const struct setting_kind setting_hours;        /* struct hours */
extern const struct setting_kind setting_mac;          /* struct mac */
extern const struct setting_kind setting_broadcast;    /* struct sockaddr_in */
extern const struct setting_kind setting_addresses;    /* struct addresses */
extern const struct setting_kind setting_wake_methods; /* struct wake_methods */

#endif
