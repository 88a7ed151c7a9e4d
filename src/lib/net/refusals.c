#include "lib/net/refusals.h"

#include <munge.h>
#include <string.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/net/address.h"

#define RECENT_SECONDS 60

static struct refusal {
    char address[ADDRESS_SIZE];
    char reason[128];
    time_t at; /* 0 in an unused entry */
} refusals[1024];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The peer's own entry, or else the oldest. */
static struct refusal *entry_for(const char *address)
{
    struct refusal *oldest = refusals;
    for (struct refusal *entry = refusals; entry < refusals + COUNT_OF(refusals); entry++) {
        if (text_equal(entry->address, address))
            return entry;
        if (entry->at < oldest->at)
            oldest = entry;
    }
    return oldest;
}

void refusals_note(const char *address, const char *reason)
{
    HOLD(&lock);
    struct refusal *entry = entry_for(address);
    TEXT_PUT(entry->address, "%s", address);
    TEXT_PUT(entry->reason, "%s", reason);
    entry->at = time(NULL);
}

json_object *server_refusals(void)
{
    json_object *list = json_object_new_array();
    HOLD(&lock);
    for (size_t i = 0; i < COUNT_OF(refusals) && refusals[i].at; i++) {
        json_object *item = json_append(list, json_object_new_object());
        json_set_text(item, "address", refusals[i].address);
        json_set_text(item, "reason", refusals[i].reason);
        json_set_integer(item, "at", refusals[i].at);
    }
    return list;
}

const char *refusals_skew_of(const char *address)
{
    HOLD(&lock);
    const struct refusal *entry = entry_for(address);
    if (!*address || !text_equal(entry->address, address) ||
        time(NULL) - entry->at >= RECENT_SECONDS)
        return NULL;
    if (strstr(entry->reason, munge_strerror(EMUNGE_CRED_EXPIRED)))
        return "behind";
    return strstr(entry->reason, munge_strerror(EMUNGE_CRED_REWOUND)) ? "ahead of" : NULL;
}
