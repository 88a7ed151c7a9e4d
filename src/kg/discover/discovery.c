#include "kg/discover/discovery.h"

#include <sys/param.h>

#include "kg/command.h"
#include "kg/memory.h"
#include "lib/base/log.h"

enum {
    PAIRS_FOR_EACH = 10, /* that are shortlisted, for each hypothesis that is asked for */
    ENTITY_SHORTLIST = 256,
    ENTITY_PROPOSALS = 4096,
    DRAFTS_FOR_EACH = 3 /* that the text branch reads */
};

void discovery_free(struct discovery *discovery)
{
    release_scoring(&discovery->scoring);
    free(discovery->run);
    for (size_t i = 0; i < MOST_DRAFTED_AHEAD; i++)
        findings_free(&discovery->ahead[i].drafts);
    lookalikes_close(discovery->lookalikes);
    names_free(&discovery->texts);
    search_free(&discovery->search);
    discovery_state_free(&discovery->state);
    request_free(&discovery->request);
    source_free(&discovery->source);
}

/* All work ends with ERROR_STOPPED after SIGTERM, and discovery_run then saves. */
static int save_if_due(struct discovery *discovery, struct error *error)
{
    if (checkpoint_check_stop(error) < 0)
        return -1;
    if (!checkpoint_due(&discovery->checkpoint))
        return 0;
    return discovery_state_save(&discovery->state, &discovery->checkpoint, error);
}

static size_t drafts_for_each(const struct discovery *discovery)
{
    return (size_t)discovery->request.top * (discovery->text ? DRAFTS_FOR_EACH : 1);
}

static size_t shortlist_size(const struct discovery *discovery, size_t least)
{
    return MAX((size_t)discovery->request.top * PAIRS_FOR_EACH, least);
}

static int scan_graph(struct discovery *discovery, struct error *error)
{
    struct discovery_state *state = &discovery->state;
    struct leaders leaders =
        leaders_start(&state->shortlist, shortlist_size(discovery, WHOLE_GRAPH_SHORTLIST));
    int subjects = discovery->search.subject_count;
    struct progress progress = progress_start(state->scanned, subjects);
    while (state->scanned < subjects) {
        if (search_further(&discovery->search, &state->scanned, &leaders, error) < 0)
            return -1;
        if (progress_due(&progress) || state->scanned == subjects)
            progress_report(&progress, state->scanned, "subject %d of %d", state->scanned,
                            subjects);
        if (save_if_due(discovery, error) < 0)
            return -1;
    }
    findings_rank(&state->shortlist, leaders.most);
    return 0;
}

struct drafting {
    const struct discovery *discovery;
    struct findings *drafts;
    struct leaders leaders; /* if there is only one question */
};

static int draft_pair(void *context, const struct reading *reading, struct error *error)
{
    struct drafting *drafting = context;
    const struct source *source = &drafting->discovery->source;
    const struct request *request = &drafting->discovery->request;
    const bool *wanted = request->narrowing.relations;
    int given = request->questions[reading->pair.question].relation;
    if (given != ANY) {
        struct finding draft =
            forecaster_judge(&source->forecaster, &source->model, reading, given);
        return findings_add(drafting->drafts, &draft, error);
    }
    for (int relation = 0; relation < reading->structure->relations; relation++) {
        if (reading->has_kind[relation] || (wanted && !wanted[relation]))
            continue;
        struct finding draft =
            forecaster_judge(&source->forecaster, &source->model, reading, relation);
        if ((drafting->leaders.most ? leaders_offer(&drafting->leaders, &draft, error)
                                    : findings_add(drafting->drafts, &draft, error)) < 0)
            return -1;
    }
    return 0;
}

static int draft_pairs(struct discovery *discovery, struct findings *pairs, size_t questions,
                       struct findings *drafts, struct error *error)
{
    struct drafting drafting = {discovery, .drafts = drafts};
    findings_group(pairs);
    if (questions == 1)
        drafting.leaders = leaders_start(drafts, drafts_for_each(discovery));
    return search_read(&discovery->search, &discovery->source.model, discovery->request.view, pairs,
                       draft_pair, &drafting, error);
}

static int draft_from_text(struct discovery *discovery, int32_t entity, struct findings *drafts,
                           struct error *error)
{
    if (!discovery->lookalikes &&
        !(discovery->lookalikes = lookalikes_open(&discovery->search, &discovery->texts, error)))
        return -1;
    if (lookalikes_answer(discovery->lookalikes, entity, drafts, error) < 0)
        return -1;
    log_line("'%s' has no edges, so it is answered from entities with like texts%s",
             lookup_label(&discovery->request.entities, entity),
             drafts->count ? "" : ", and they suggest nothing");
    return 0;
}

static int draft_entity(struct discovery *discovery, int32_t entity, struct findings *drafts,
                        struct error *error)
{
    if (!discovery->search.structure.summaries[entity].partners) {
        if (!discovery->texts.count &&
            descriptions_load(&discovery->texts, discovery->entity_text,
                              discovery->request.entities.labels, error) < 0)
            return -1;
        if (names_text(&discovery->texts, entity))
            return draft_from_text(discovery, entity, drafts, error);
    }
    AUTO(findings_free) struct findings pairs = {0};
    struct leaders leaders = leaders_start(&pairs, shortlist_size(discovery, ENTITY_SHORTLIST));
    int each = (int)MAX(leaders.most, ENTITY_PROPOSALS);
    if (search_subject(&discovery->search, entity, each, &leaders, error) < 0)
        return -1;
    findings_rank(&pairs, leaders.most);
    return draft_pairs(discovery, &pairs, 1, drafts, error);
}

static int draft_rows(struct discovery *discovery, size_t first, size_t end,
                      struct findings *drafts, struct error *error)
{
    AUTO(findings_free) struct findings pairs = {0};
    for (size_t i = first; i < end; i++) {
        struct question question = discovery->request.questions[i];
        struct finding pair = finding_of_pair((struct pair){question.subject, question.object});
        pair.question = (int32_t)i;
        if (findings_add(&pairs, &pair, error) < 0)
            return -1;
    }
    return draft_pairs(discovery, &pairs, end - first, drafts, error);
}

/* Drafts question `first`, and with a given pair some that follow it. */
static int draft_from(struct discovery *discovery, size_t first, struct drafted *drafted,
                      struct error *error)
{
    struct question question = discovery->request.questions[first];
    AUTO(findings_free) struct findings drafts = {0};
    size_t end = first + 1;
    int status;
    if (question.subject == ANY) {
        if ((status = scan_graph(discovery, error)) == 0)
            status = draft_pairs(discovery, &discovery->state.shortlist, 1, &drafts, error);
    } else if (question.object == ANY) {
        status = draft_entity(discovery, question.subject, &drafts, error);
    } else {
        end = MIN(first + SEARCH_BATCH, discovery->request.count);
        status = draft_rows(discovery, first, end, &drafts, error);
    }
    if (status < 0)
        return -1;
    for (size_t i = 0; i < drafts.count; i++) {
        drafts.items[i].rung = discovery->source.model.is_complex ? RUNG_COMPLEX : RUNG_GRAPH;
        if (question.object == ANY)
            drafts.items[i].question = (int32_t)first;
    }
    findings_rank(&drafts, drafts_for_each(discovery));
    findings_group(&drafts);
    *drafted = (struct drafted){drafts, end};
    drafts = (struct findings){0};
    return 0;
}

/* It changes the state's drafts only if it succeeds. */
static int draft_next(struct discovery *discovery, struct error *error)
{
    struct discovery_state *state = &discovery->state;
    struct drafted next;
    if (discovery->ahead_taken < discovery->ahead_made) {
        struct drafted *ahead = &discovery->ahead[discovery->ahead_taken++ % MOST_DRAFTED_AHEAD];
        next = *ahead;
        *ahead = (struct drafted){0};
    } else if (draft_from(discovery, state->done, &next, error) < 0) {
        return -1;
    }
    findings_free(&state->shortlist);
    findings_free(&state->drafts);
    state->drafts = next.drafts;
    state->drafted = next.end;
    state->reranked = 0;
    return 0;
}

static bool is_readable(const struct discovery *discovery, const struct finding *draft)
{
    return MAX(draft->pair.subject, draft->pair.object) < discovery->source.model.entities &&
           !isnan(draft->graph_score);
}

static bool is_same_pair(struct pair a, struct pair b)
{
    return a.subject == b.subject && a.object == b.object;
}

/* One pair of a pass of the text branch. */
struct reranking {
    struct discovery *discovery;
    const float *graph, *text, *fused; /* by relation */
};

/* Takes the scores of the next pair that the text branch can read. */
static int rerank_drafts(void *context, const struct reading *reading, struct error *error)
{
    const struct reranking *scores = context;
    struct discovery *discovery = scores->discovery;
    const struct source *source = &discovery->source;
    struct discovery_state *state = &discovery->state;
    int relations = reading->structure->relations;
    AUTO_FREE float *merits = NEW(float, relations, error);
    if (!merits)
        return -1;
    double expected = 0;
    for (int relation = 0; relation < relations; relation++) {
        float merit =
            forecaster_judge(&source->forecaster, &source->model, reading, relation).merit;
        expected += chance_of(merit);
        merits[relation] = merit + scores->fused[relation] - scores->graph[relation];
    }
    regression_shift_to_sum(merits, relations, expected);
    for (; state->reranked < state->drafts.count; state->reranked++) {
        struct finding *draft = &state->drafts.items[state->reranked];
        if (!is_readable(discovery, draft))
            continue;
        if (!is_same_pair(draft->pair, reading->pair.pair))
            break;
        draft->merit = merits[draft->relation];
        draft->text_score = scores->text[draft->relation];
        draft->rung = discovery->rung;
    }
    return 0;
}

static int rerank_pair(struct discovery *discovery, struct pair pair,
                       const struct branch_scores *scores, size_t row, struct error *error)
{
    size_t at = row * scores->relations;
    struct reranking reranking = {discovery, scores->graph + at, scores->text + at,
                                  scores->fused + at};
    struct finding finding = finding_of_pair(pair);
    return search_read(&discovery->search, &discovery->source.model, discovery->request.view,
                       &(struct findings){&finding, 1}, rerank_drafts, &reranking, error);
}

/* The distinct pairs that the text branch can read, from draft `first` on, in new memory. */
static struct pair *list_pairs(const struct discovery *discovery, const struct findings *drafts,
                               size_t first, size_t *count, struct error *error)
{
    struct pair *pairs = NEW(struct pair, drafts->count, error);
    *count = 0;
    for (size_t i = first; pairs && i < drafts->count; i++) {
        const struct finding *draft = &drafts->items[i];
        if (is_readable(discovery, draft) &&
            (!*count || !is_same_pair(pairs[*count - 1], draft->pair)))
            pairs[(*count)++] = draft->pair;
    }
    return pairs;
}

static int start_scoring(struct discovery *discovery, const struct findings *drafts, size_t first,
                         struct error *error)
{
    size_t count;
    free(discovery->run);
    if (!(discovery->run = list_pairs(discovery, drafts, first, &count, error)))
        return -1;
    scoring_start(discovery->scoring, (struct pair_run){.view = discovery->request.view,
                                                        .pairs = discovery->run,
                                                        .count = count});
    return 0;
}

static int draft_ahead(void *context, struct error *error)
{
    struct discovery *discovery = context;
    size_t made = discovery->ahead_made, waiting = made - discovery->ahead_taken;
    size_t first = discovery->state.drafted;
    if (waiting)
        first = discovery->ahead[(made - 1) % MOST_DRAFTED_AHEAD].end;
    if (first == discovery->request.count || waiting == MOST_DRAFTED_AHEAD)
        return 0;
    struct drafted *next = &discovery->ahead[made % MOST_DRAFTED_AHEAD];
    if (draft_from(discovery, first, next, error) < 0)
        return -1;
    discovery->ahead_made++;
    return start_scoring(discovery, &next->drafts, 0, error) < 0 ? -1 : 1;
}

static int rerank(struct discovery *discovery, bool is_started, struct error *error)
{
    struct discovery_state *state = &discovery->state;
    size_t count;
    AUTO_FREE struct pair *pairs =
        list_pairs(discovery, &state->drafts, state->reranked, &count, error);
    if (!pairs ||
        (!is_started && start_scoring(discovery, &state->drafts, state->reranked, error) < 0))
        return -1;
    struct progress progress = progress_start(0, (int64_t)count);
    for (size_t done = 0; done < count;) {
        struct branch_scores scores;
        if (scoring_next(discovery->scoring, &scores, error) < 0)
            return -1;
        for (size_t i = 0; i < scores.pairs * scores.relations; i++)
            if (!isfinite(scores.fused[i]))
                return fail(error, "the text branch gives scores that are not numbers");
        for (size_t i = 0; i < scores.pairs; i++)
            if (rerank_pair(discovery, pairs[done++], &scores, i, error) < 0)
                return -1;
        if (discovery->request.count == 1 && progress_due(&progress))
            progress_report(&progress, (int64_t)done, "text: pair %zu of %zu", done, count);
        if (save_if_due(discovery, error) < 0)
            return -1;
    }
    return 0;
}

static int answer_next(struct discovery *discovery, struct error *error)
{
    struct discovery_state *state = &discovery->state;
    size_t count = discovery->request.count;
    bool is_drafted_ahead = discovery->ahead_taken < discovery->ahead_made;
    if ((state->drafted == state->done && draft_next(discovery, error) < 0) ||
        (discovery->text && rerank(discovery, is_drafted_ahead, error) < 0))
        return -1;
    findings_rank(&state->drafts, discovery->request.top);
    for (size_t i = 0; i < state->drafts.count; i++)
        if (findings_add(&state->answers, &state->drafts.items[i], error) < 0)
            return -1;
    findings_free(&state->drafts);
    state->reranked = 0;
    state->done = state->drafted;
    if (count > 1 && (progress_due(&discovery->progress) || state->done == count))
        progress_report(&discovery->progress, (int64_t)state->done, "%s: query %zu of %zu",
                        rung_names[discovery->rung], state->done, count);
    return save_if_due(discovery, error);
}

static int answer_all(struct discovery *discovery, struct error *error)
{
    const struct request *request = &discovery->request;
    struct search *search = &discovery->search;
    if ((!discovery->source.is_fitted &&
         source_fit(&discovery->source, discovery->threads, error) < 0) ||
        structure_count(&search->structure, request->timeline, request->domains, request->past,
                        error) < 0 ||
        search_start(search, &discovery->source.forecaster.perceptron, &request->narrowing,
                     discovery->threads, error) < 0)
        return -1;
    if (discovery->text &&
        !(discovery->scoring = scoring_open(discovery->text, draft_ahead, discovery, error)))
        return -1;
    discovery->progress = progress_start((int64_t)discovery->state.done, (int64_t)request->count);
    while (discovery->state.done < request->count)
        if (answer_next(discovery, error) < 0)
            return -1;
    return 0;
}

int discovery_run(struct discovery *discovery, struct error *error)
{
    if (answer_all(discovery, error) == 0)
        return 0;
    struct error saving = {0};
    if ((error->code == ERROR_STOPPED || error->code == GRAPH_LOST) &&
        discovery_state_save(&discovery->state, &discovery->checkpoint, &saving) < 0)
        *error = saving;
    return -1;
}
