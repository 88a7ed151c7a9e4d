#include "lib/stage/turn.h"

#include "lib/base/text.h"
#include "lib/base/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static struct turn *turns;

static struct turn **find(const char *name)
{
    struct turn **link = &turns;
    while (*link && !text_equal((*link)->name, name))
        link = &(*link)->next;
    return link;
}

void turn_take(struct turn *turn, const char *name)
{
    TEXT_PUT(turn->name, "%s", name);
    turn->next = NULL;
    HOLD(&lock);
    while (*find(turn->name))
        pthread_cond_wait(&ended, &lock);
    *find(turn->name) = turn;
}

void turn_end(struct turn *turn)
{
    if (!*turn->name)
        return;
    HOLD(&lock);
    *find(turn->name) = turn->next;
    *turn->name = '\0';
    pthread_cond_broadcast(&ended);
}
