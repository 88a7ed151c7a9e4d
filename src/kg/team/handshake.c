/*
 * Each side sends a random number, then a credential for its role and both numbers, so that none
 * can be replayed or reflected. The side that listens shows its own only to its user.
 */
#include "kg/team/handshake.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

#include "kg/team/messages.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/net/credential.h"

enum {
    PROTOCOL_VERSION = 1,
    LARGEST_GREETING = 4096,
    NONCE_SIZE = 33,
    CLAIM_SIZE = 128
};

struct exchange {
    int fd;
    double timeout;
    char nonces[2][NONCE_SIZE]; /* by side */
    struct error *error;
};

static int say(const struct exchange *exchange, const char *key, const char *text)
{
    AUTO_JSON json_object *greeting = json_object_new_object();
    json_set_integer(greeting, "version", PROTOCOL_VERSION);
    json_set_text(greeting, key, text);
    const char *line = json_line(greeting);
    return message_write(exchange->fd, MESSAGE_GREETING, line, strlen(line), exchange->error);
}

static int hear(const struct exchange *exchange, const char *key, char *text, size_t size)
{
    struct error *error = exchange->error;
    AUTO_FREE struct message *message =
        message_read(exchange->fd, LARGEST_GREETING, exchange->timeout, error);
    AUTO_JSON json_object *greeting =
        message ? message_json(message, MESSAGE_GREETING, error) : NULL;
    if (!greeting)
        return -1;
    if (json_integer(greeting, "version") != PROTOCOL_VERSION)
        return fail(error,
                    "it speaks version %" PRId64 " of the protocol, and this side version %d",
                    json_integer(greeting, "version"), PROTOCOL_VERSION);
    if (json_child(greeting, "refused"))
        return fail(error, "it refused this side: %s", json_text(greeting, "refused"));
    if (!text_put(text, size, "%s", json_text(greeting, key)) || !text[0])
        return fail(error, "its %s is missing or too long", key);
    return 0;
}

/* On the wire the sides are named for the branches that they have in a plain split. */
static void word_claim(const struct exchange *exchange, enum side side, char claim[CLAIM_SIZE])
{
    text_put(claim, CLAIM_SIZE, "eros-kg split %s %s %s", side == SIDE_LISTENER ? "graph" : "text",
             exchange->nonces[SIDE_LISTENER], exchange->nonces[SIDE_CALLER]);
}

static int prove(const struct exchange *exchange, enum side side)
{
    char claim[CLAIM_SIZE];
    word_claim(exchange, side, claim);
    AUTO_FREE char *credential = credential_create(claim, exchange->error);
    return credential ? say(exchange, "credential", credential) : -1;
}

static int verify(const struct exchange *exchange, enum side side)
{
    char credential[LARGEST_GREETING], claim[CLAIM_SIZE], expected[CLAIM_SIZE];
    uid_t sender;
    if (hear(exchange, "credential", credential, sizeof credential) < 0 ||
        credential_open(credential, &sender, claim, sizeof claim, exchange->error) < 0)
        return -1;
    word_claim(exchange, side, expected);
    if (!text_equal(claim, expected))
        return fail(exchange->error, "the credential was made for another connection");
    if (sender != geteuid())
        return fail(exchange->error, "user %u may not join a job of user %u", sender, geteuid());
    return 0;
}

int handshake(int fd, enum side side, double timeout, struct error *error)
{
    struct exchange exchange = {.fd = fd, .timeout = timeout, .error = error};
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) < 0)
        return fail_errno(error, "cannot get random numbers");
    TEXT_PUT(exchange.nonces[side], "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    if (say(&exchange, "nonce", exchange.nonces[side]) < 0 ||
        hear(&exchange, "nonce", exchange.nonces[!side], NONCE_SIZE) < 0)
        return -1;
    if (side == SIDE_CALLER)
        return prove(&exchange, SIDE_CALLER) < 0 ? -1 : verify(&exchange, SIDE_LISTENER);
    if (verify(&exchange, SIDE_CALLER) == 0)
        return prove(&exchange, SIDE_LISTENER);
    exchange.error = &(struct error){0};
    say(&exchange, "refused", error->text);
    return -1;
}
