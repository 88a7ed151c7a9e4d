#include "cli/admin/ports.h"

#include <stdlib.h>

#include "lib/base/text.h"

#define LAST_PORT 65535

struct range {
    const char *key;
    int first;
    int last;
};

enum {
    OUR_RANGES = 3,
    ALL_RANGES = OUR_RANGES + 4
};

/* Slurm writes "6817" or "6820-6829". A range that is not in use is 0-0. */
static struct range slurms_range(const struct conf_files *slurm, const char *key, int fallback)
{
    const char *value = conf_value(slurm, key);
    if (!value)
        return (struct range){key, fallback, fallback};
    char *end;
    long first = strtol(value, &end, 10);
    long last = *end == '-' ? strtol(end + 1, NULL, 10) : first;
    bool is_valid = first > 0 && first <= last && last <= LAST_PORT;
    return is_valid ? (struct range){key, (int)first, (int)last} : (struct range){.key = key};
}

/* Ours come first. Multipath TCP takes the port after LinkPort. */
static void list_ranges(struct range ranges[ALL_RANGES], const struct config *config,
                        const struct conf_files *slurm)
{
    ranges[0] = (struct range){"Port", config->port, config->port};
    ranges[1] = (struct range){"PeerPort", config->peer_port, config->peer_port};
    ranges[2] = (struct range){"LinkPort", config->link_port, config->link_port + 1};
    ranges[3] = slurms_range(slurm, "SlurmctldPort", 6817);
    ranges[4] = slurms_range(slurm, "SlurmdPort", 6818);
    ranges[5] = slurms_range(slurm, "AccountingStoragePort", 6819);
    ranges[6] = slurms_range(slurm, "SrunPortRange", 0);
}

/* The first of ranges[from...] that shares a port with `own`, or NULL. */
static const struct range *find_clash(const struct range *own, const struct range *ranges, int from)
{
    for (const struct range *other = ranges + from; other < ranges + ALL_RANGES; other++)
        if (other != own && other->first <= own->last && own->first <= other->last)
            return other;
    return NULL;
}

/* A port that only root can take stays one. */
static int move_to_free_port(struct range *own, const struct range *ranges, struct error *error)
{
    int limit = own->first < FIRST_USER_PORT ? FIRST_USER_PORT - 1 : LAST_PORT;
    for (; find_clash(own, ranges, 0); own->first++, own->last++)
        if (own->last >= limit)
            return fail(error, "slurm.conf leaves no port up to %d for %s", limit, own->key);
    return 0;
}

/* `out` is NULL if the file is not ours to change. */
static int resolve(FILE *out, const struct config *config, const struct conf_files *slurm,
                   FILE *notes, struct error *error)
{
    struct range ranges[ALL_RANGES];
    list_ranges(ranges, config, slurm);
    for (struct range *own = ranges; own < ranges + OUR_RANGES; own++) {
        const struct range *clash = find_clash(own, ranges, OUR_RANGES);
        int taken = own->first;
        if (!clash)
            continue;
        if (move_to_free_port(own, ranges, error) < 0)
            return -1;
        fprintf(notes, "%s %d clashes with Slurm's %s. %s '%s = %d' in eros.conf.\n", own->key,
                taken, clash->key, out ? "So there is" : "Set", own->key, own->first);
        if (out)
            fprintf(out, "%s = %d\n", own->key, own->first);
    }
    return 0;
}

int ports_choose(FILE *out, const struct conf_files *slurm, FILE *notes, struct error *error)
{
    static const struct config defaults = {
        .port = DEFAULT_PORT, .peer_port = DEFAULT_PEER_PORT, .link_port = DEFAULT_LINK_PORT};
    return resolve(out, &defaults, slurm, notes, error);
}

int ports_review(const struct config *config, const struct conf_files *slurm, FILE *notes,
                 struct error *error)
{
    return resolve(NULL, config, slurm, notes, error);
}
