#include <pwd.h>
#include <string.h>

#include "cli/doctor/facts.h"
#include "lib/base/thread.h"

#define ACCOUNTS_MAX 500
#define FIRST_PERSON 1000 /* UID_MIN of login.defs */
#define NOBODY 65534

struct account {
    struct passwd entry;
    char storage[4096];
};

static const struct passwd *by_id(struct account *account, uid_t user)
{
    struct passwd *found;
    getpwuid_r(user, &account->entry, account->storage, sizeof account->storage, &found);
    return found;
}

static const struct passwd *by_name(struct account *account, const char *name)
{
    struct passwd *found;
    getpwnam_r(name, &account->entry, account->storage, sizeof account->storage, &found);
    return found;
}

static bool add(json_object *accounts, const struct passwd *entry)
{
    bool has_room = json_object_object_length(accounts) < ACCOUNTS_MAX;
    if (entry && has_room)
        json_set_integer(accounts, entry->pw_name, entry->pw_uid);
    return has_room;
}

void accounts_add(json_object *accounts, uid_t user)
{
    struct account account;
    add(accounts, by_id(&account, user));
}

/* Some services have high ids too. */
static bool can_log_in(const struct passwd *entry)
{
    return !strstr(entry->pw_shell, "/nologin") && !strstr(entry->pw_shell, "/false");
}

void accounts_add_all(json_object *accounts)
{
    static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER; /* a process has one position */
    HOLD(&listing);
    setpwent();
    for (const struct passwd *entry; (entry = getpwent());)
        if (entry->pw_uid >= FIRST_PERSON && entry->pw_uid != NOBODY && can_log_in(entry) &&
            !add(accounts, entry))
            break;
    endpwent();
}

json_object *accounts_compare(const json_object *accounts)
{
    json_object *differences = json_object_new_array();
    if (!json_object_is_type(accounts, json_type_object))
        return differences;
    json_object_object_foreach (accounts, name, id) {
        struct account account;
        uid_t wanted = (uid_t)json_object_get_int64(id);
        const struct passwd *entry = by_name(&account, name);
        if (entry && entry->pw_uid == wanted)
            continue;
        json_object *difference = json_append(differences, json_object_new_object());
        json_set_text(difference, "name", name);
        json_set_integer(difference, "wanted", wanted);
        if (entry)
            json_set_integer(difference, "uid", entry->pw_uid);
        json_set_flag(difference, "taken", by_id(&account, wanted));
    }
    return differences;
}
