/* What one host can find out about itself, as JSON. Nothing here judges, or needs a daemon. */
#ifndef EROS_CLI_DOCTOR_FACTS_H
#define EROS_CLI_DOCTOR_FACTS_H

#include "lib/base/json.h"
#include "lib/config/config.h"

#define FACTS_VERSION 1
/* How an agent's fault starts if the card answers but computes wrongly. */
#define SELF_TEST_FAILED "the GPU's self-test failed"

/* Takes up to two seconds if the controller does not answer. `config` is NULL if there is none. */
json_object *facts_gather(const struct config *config);

/*
 * slurm.conf: its "path", an "error" or the "settings" that matter to us, the "plugins", and the
 * "plugstack" with those of its "entries" that load spank/eros.
 */
json_object *facts_of_slurm(void);

/*
 * An entry for each interface, and another for each of its IPv4 addresses: "name", "mac",
 * "address", "netmask", "is_hardware", "has_network_manager" and, if its driver tells us,
 * "wake_on_lan".
 */
json_object *facts_of_interfaces(void);

/*
 * The "folder" of damaged files and, under "state.db", "traffic.db", "blobs" and "other", their
 * "count" and the first few "names". NULL on a node, and for anyone but root.
 */
json_object *facts_of_damage(const char *state_dir);

#define MAC_TEXT_SIZE 18
/* As in those entries. Returns `text`. */
const char *mac_text(char text[MAC_TEXT_SIZE], const unsigned char bytes[MAC_SIZE]);

/* Adds a user to an object of names and ids. */
void accounts_add(json_object *accounts, uid_t user);
/* Adds the people among this host's users, as far as they can be listed. */
void accounts_add_all(json_object *accounts);
/* Those of another host's accounts that differ here: "name", "wanted", "uid", "taken". */
json_object *accounts_compare(const json_object *accounts);

#endif
