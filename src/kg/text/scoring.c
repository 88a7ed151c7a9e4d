#include "kg/text/scoring.h"

#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "kg/team/team.h"
#include "kg/text/passes.h"
#include "lib/base/log.h"

enum {
    /* The passes that one worker may hold. */
    SHORTEST_QUEUE = 3,
    LONGEST_QUEUE = LINK_MOST_WAITING / 2,
    SHORTEN_AFTER = 64, /* passes that it did not have to wait for */

    /* The passes that are cut and not yet given back bound the memory, and what a stop loses. */
    WINDOW_FOR_EACH_NODE = 2 * LONGEST_QUEUE,
    MOST_WINDOW_FLOATS = 1 << 25,

    NOBODY = -1
};

/* Like nodes are ready within a few round trips. One that just misses would idle for a pass. */
static const double offer_seconds = 0.5;

struct pass {
    struct pair pairs[BATCH_MOST_PAIRS];
    float *vectors;
    struct branch_scores scores; /* `text` holds logits until the pass is given back */
    int holder;                  /* a worker, or NOBODY */
    bool is_read, by_worker;
};

struct worker_queue {
    struct pass_label held[LONGEST_QUEUE];
    size_t sent, answered;
    int length, busy_streak;
};

struct scoring {
    struct text_branch *branch;
    scoring_supply *supply;
    void *context;
    struct pair_run run;
    size_t run_cut, scored_pairs, workers_pairs;

    /* Passes are numbered. Those from `oldest` up to `end` are in this ring. */
    struct pass *window;
    size_t window_size, window_floats;
    uint64_t oldest, end;
    struct pass given; /* to the caller */

    json_object *settings;
    struct worker_queue *queues;
    int workers;
};

static void pass_free(struct pass *pass)
{
    free(pass->vectors);
    branch_scores_free(&pass->scores);
    *pass = (struct pass){0};
}

void release_scoring(struct scoring **owner)
{
    struct scoring *scoring = *owner;
    if (!scoring)
        return;
    if (scoring->workers)
        log_line("workers scored %zu of %zu pairs", scoring->workers_pairs, scoring->scored_pairs);
    for (size_t i = 0; scoring->window && i < scoring->window_size; i++)
        pass_free(&scoring->window[i]);
    pass_free(&scoring->given);
    free(scoring->window);
    free(scoring->queues);
    json_object_put(scoring->settings);
    free(scoring);
    *owner = NULL;
}

static int prepare(struct scoring *scoring, struct error *error)
{
    int workers = team_size(scoring->branch->team);
    scoring->window_size = (size_t)(workers + 1) * WINDOW_FOR_EACH_NODE;
    if (!(scoring->window = NEW(struct pass, scoring->window_size, error)))
        return -1;
    if (!workers)
        return 0;
    if (!(scoring->queues = NEW(struct worker_queue, workers, error)) ||
        !(scoring->settings = passes_describe(scoring->branch, error)))
        return -1;
    scoring->workers = workers;
    for (int i = 0; i < workers; i++)
        scoring->queues[i].length = SHORTEST_QUEUE;
    team_await_offers(scoring->branch->team);
    team_gather(scoring->branch->team, scoring->settings, offer_seconds);
    return 0;
}

struct scoring *scoring_open(struct text_branch *branch, scoring_supply *supply, void *context,
                             struct error *error)
{
    struct scoring *scoring = NEW(struct scoring, 1, error);
    if (!scoring)
        return NULL;
    *scoring = (struct scoring){.branch = branch, .supply = supply, .context = context};
    if (prepare(scoring, error) < 0)
        release_scoring(&scoring);
    return scoring;
}

void scoring_start(struct scoring *scoring, struct pair_run run)
{
    scoring->run = run;
    scoring->run_cut = 0;
    graph_feed_start(&scoring->branch->feed, run.view, run.pairs, run.count);
}

static struct pass *pass_at(const struct scoring *scoring, uint64_t number)
{
    return &scoring->window[number % scoring->window_size];
}

static size_t floats_of(const struct scoring *scoring, size_t pairs)
{
    const struct network_plan *plan = &scoring->branch->network->plan;
    return pairs * (plan->graph_width + 3 * (size_t)plan->relations);
}

static bool is_window_full(const struct scoring *scoring)
{
    return scoring->end - scoring->oldest == scoring->window_size ||
           scoring->window_floats >= MOST_WINDOW_FLOATS;
}

static int fill_pass(struct text_branch *branch, struct pass *pass, const struct pair *pairs,
                     size_t most, struct error *error)
{
    size_t width = branch->network->plan.graph_width;
    int relations = branch->labels.relations.count;
    int count = text_branch_pack(branch, pairs, most, error);
    if (count < 0 || graph_feed_take(&branch->feed, count, error) < 0 ||
        branch_scores_allocate(&pass->scores, count, relations, error) < 0 ||
        !(pass->vectors = NEW(float, count *width, error)))
        return -1;
    pass->holder = NOBODY;
    memcpy(pass->pairs, pairs, count * sizeof *pairs);
    if (branch->graph) {
        memcpy(pass->vectors, branch->feed.vectors, sizeof(float) * count * width);
        memcpy(pass->scores.graph, branch->feed.logits, sizeof(float) * count * relations);
        log_softmax_rows(pass->scores.graph, count, relations);
    }
    return 0;
}

/* 1 if it has added a pass to the window, 0 if there is no room or no pair for one, or -1. */
static int cut_pass(struct scoring *scoring, struct error *error)
{
    const struct pair_run *run = &scoring->run;
    if (is_window_full(scoring))
        return 0;
    while (scoring->run_cut == run->count) {
        int supplied = scoring->supply ? scoring->supply(scoring->context, error) : 0;
        if (supplied <= 0)
            return supplied;
    }
    size_t most = run->count - scoring->run_cut;
    if (run->block)
        most = MIN(most, run->block - scoring->run_cut % run->block);
    struct pass *pass = pass_at(scoring, scoring->end);
    if (fill_pass(scoring->branch, pass, run->pairs + scoring->run_cut, most, error) < 0)
        return -1;
    scoring->run_cut += pass->scores.pairs;
    scoring->window_floats += floats_of(scoring, pass->scores.pairs);
    scoring->end++;
    return 1;
}

/* Finds the first pass that nobody has read or holds, which may be new. It returns as cut_pass. */
static int find_free_pass(struct scoring *scoring, uint64_t *number, struct error *error)
{
    for (*number = scoring->oldest; *number < scoring->end; ++*number) {
        const struct pass *pass = pass_at(scoring, *number);
        if (!pass->is_read && pass->holder == NOBODY)
            return 1;
    }
    return cut_pass(scoring, error);
}

static void drop_worker(struct scoring *scoring, int worker, const struct error *why)
{
    team_drop(scoring->branch->team, worker, why);
    for (uint64_t number = scoring->oldest; number < scoring->end; number++)
        if (pass_at(scoring, number)->holder == worker)
            pass_at(scoring, number)->holder = NOBODY;
}

static void adapt_length(struct worker_queue *queue, bool was_idle)
{
    if (was_idle) {
        queue->length = MIN(queue->length + 1, LONGEST_QUEUE);
        queue->busy_streak = 0;
    } else if (++queue->busy_streak == SHORTEN_AFTER) {
        queue->length = MAX(queue->length - 1, SHORTEST_QUEUE);
        queue->busy_streak = 0;
    }
}

static int take_answer(struct scoring *scoring, struct worker_queue *queue,
                       const struct message *message, struct error *error)
{
    if (queue->answered == queue->sent)
        return fail(error, "it sent something that it was not asked for");
    struct pass_label label = queue->held[queue->answered % LONGEST_QUEUE];
    struct pass_answer answer;
    if (pass_read_answer(message, scoring->branch, label, &answer, error) < 0)
        return -1;
    /* Every worker waits for its first pass. */
    adapt_length(queue, answer.was_idle && queue->answered > 0);
    queue->answered++;
    struct pass *pass = pass_at(scoring, label.number);
    if (label.number < scoring->oldest || pass->is_read)
        return 0;
    memcpy(pass->scores.text, answer.logits,
           sizeof(float) * pass->scores.pairs * pass->scores.relations);
    pass->is_read = true;
    pass->by_worker = true;
    return 0;
}

static int take_answers(struct scoring *scoring, int worker, struct error *error)
{
    for (struct link *link = team_worker(scoring->branch->team, worker); link;) {
        AUTO_FREE struct message *message = NULL;
        int status = link_poll(link, 0, &message, error);
        if (status <= 0)
            return status;
        if (take_answer(scoring, &scoring->queues[worker], message, error) < 0)
            return fail_in(error, "cannot work with %s", link_peer(link));
    }
    return 0;
}

static void hear_workers(struct scoring *scoring)
{
    if (scoring->workers)
        team_gather(scoring->branch->team, scoring->settings, 0);
    for (int worker = 0; worker < scoring->workers; worker++) {
        struct error why;
        if (take_answers(scoring, worker, &why) < 0)
            drop_worker(scoring, worker, &why);
    }
}

/* The admitted worker that holds the fewest passes and has room for another, or NOBODY. */
static int choose_worker(const struct scoring *scoring)
{
    int chosen = NOBODY;
    size_t fewest = SIZE_MAX;
    for (int worker = 0; worker < scoring->workers; worker++) {
        const struct worker_queue *queue = &scoring->queues[worker];
        size_t held = queue->sent - queue->answered;
        if (held < MIN(fewest, (size_t)queue->length) &&
            team_worker(scoring->branch->team, worker)) {
            chosen = worker;
            fewest = held;
        }
    }
    return chosen;
}

static int hand_out(struct scoring *scoring, struct error *error)
{
    for (int worker; (worker = choose_worker(scoring)) != NOBODY;) {
        uint64_t number;
        int found = find_free_pass(scoring, &number, error);
        if (found <= 0)
            return found;
        struct pass *pass = pass_at(scoring, number);
        struct worker_queue *queue = &scoring->queues[worker];
        struct pass_label label = {number, pass->scores.pairs};
        pass->holder = worker;
        queue->held[queue->sent++ % LONGEST_QUEUE] = label;
        struct error why;
        if (pass_send(team_worker(scoring->branch->team, worker), scoring->branch, label,
                      pass->pairs, pass->vectors, &why) < 0)
            drop_worker(scoring, worker, &why);
    }
    return 0;
}

/*
 * A full window waits for its oldest pass. Otherwise the pairs have run out, and the newest pass is
 * the one that its worker is furthest from.
 */
static uint64_t choose_held_pass(const struct scoring *scoring)
{
    if (is_window_full(scoring))
        return scoring->oldest;
    uint64_t number = scoring->end - 1;
    while (pass_at(scoring, number)->is_read)
        number--;
    return number;
}

static bool can_give(const struct scoring *scoring)
{
    return scoring->oldest < scoring->end && pass_at(scoring, scoring->oldest)->is_read;
}

static int read_own_pass(struct scoring *scoring, struct error *error)
{
    uint64_t number;
    int found = find_free_pass(scoring, &number, error);
    if (found < 0)
        return -1;
    if (!found && scoring->oldest == scoring->end)
        return fail(error, "no pair is left to score");
    struct pass *pass = pass_at(scoring, found ? number : choose_held_pass(scoring));
    if (text_branch_pack(scoring->branch, pass->pairs, pass->scores.pairs, error) < 0 ||
        text_branch_read(scoring->branch, pass->vectors, pass->scores.text, error) < 0)
        return -1;
    pass->is_read = true;
    return 0;
}

static void give_oldest(struct scoring *scoring, struct branch_scores *scores)
{
    struct pass *pass = pass_at(scoring, scoring->oldest++);
    scoring->given = *pass;
    *pass = (struct pass){0};
    *scores = scoring->given.scores;
    scoring->window_floats -= floats_of(scoring, scores->pairs);
    scoring->scored_pairs += scores->pairs;
    if (scoring->given.by_worker)
        scoring->workers_pairs += scores->pairs;
    log_softmax_rows(scores->text, scores->pairs, scores->relations);
    mix_apply(scoring->branch->mix_weights, scores);
}

int scoring_next(struct scoring *scoring, struct branch_scores *scores, struct error *error)
{
    *scores = (struct branch_scores){0};
    pass_free(&scoring->given);
    hear_workers(scoring);
    if (hand_out(scoring, error) < 0 || (!can_give(scoring) && read_own_pass(scoring, error) < 0))
        return -1;
    if (can_give(scoring))
        give_oldest(scoring, scores);
    return 0;
}

int scoring_serve(struct text_branch *branch, struct error *error)
{
    struct link *leader = team_leader(branch->team);
    AUTO_JSON json_object *settings = passes_describe(branch, error);
    if (!settings || team_offer(branch->team, settings, error) < 0)
        return -1;
    log_line("this worker is ready to score pairs");
    size_t served = 0;
    for (int count; (count = pass_answer_next(leader, branch, error)) > 0;)
        served += count;
    if (!link_is_done(leader))
        return -1;
    log_line("the leader needs no more, after %zu pairs", served);
    return 0;
}
