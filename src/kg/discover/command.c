/* eros-kg discover and split discover. */
#include "kg/discover/command.h"

#include <sys/param.h>

#include "kg/command.h"
#include "kg/discover/discovery.h"
#include "kg/discover/paths.h"
#include "kg/discover/report.h"
#include "kg/memory.h"
#include "kg/team/team.h"
#include "kg/text/trained.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

struct discover_options {
    const char *model, *text;
    struct dataset_options data;
    bool store, no_evidence;
    struct request_options request;
    struct report_options report;
    struct text_options branch;
    struct checkpoint checkpoint;
};

static int parse_options(int argc, char **argv, const struct graph_access *access,
                         struct discover_options *options, struct error *error)
{
    const struct option_spec specs[] = {
        OPTION_REQUIRED("model", "DIR", &options->model,
                        "what 'graph train' or 'complex train' wrote"),
        REQUEST_OPTIONS(&options->request),
        REPORT_OPTIONS(&options->report),
        OPTION_FLAG("no-evidence", &options->no_evidence, "find no paths, to save time"),
        OPTION_TEXT("data", "PATH", &options->data.path,
                    "of training, if the model does not hold it"),
        DATASET_COLUMN_OPTIONS(&options->data),
        OPTION_FLAG("store", &options->store, "only fit the chances, and keep them with the model"),
        OPTION_TEXT("text", "DIR", &options->text, "what 'text train' wrote, to re-rank with"),
        OPTION_TEXT("base", "DIR", &options->branch.base, "the folder that it was trained on"),
        TEXT_OPTIONS(&options->branch),
        CHECKPOINT_OPTIONS(&options->checkpoint),
        GRAPH_ACCESS_OPTIONS(access),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0 ||
        request_check(&options->request, error) < 0)
        return -1;
    if (options->no_evidence && options->report.html)
        return fail_usage(error, "--html shows the evidence, so it does not go with --no-evidence");
    if (!options->text != !options->branch.base)
        return fail_usage(error, "--text and --base go together");
    if (!options->text && text_equal(access->variant, "split"))
        return fail_usage(error, "%s needs --text DIR and --base DIR", argv[0]);
    const struct request_options *request = &options->request;
    if (options->store &&
        (request->entity || request->entities || request->pairs || request->triples ||
         request->edges || options->report.out || options->report.html))
        return fail_usage(error, "--store answers nothing; run it by itself");
    if ((options->data.columns || options->data.skip_undated) && !options->data.path &&
        !request->edges)
        return fail_usage(error, "--columns and --skip-undated go with --edges or --data; "
                                 "--query-columns names the columns of what is asked");
    options->request.edge_reading = options->data;
    options->branch.entity_text = request->names.entities;
    return 0;
}

static char *make_title(const struct request *request)
{
    struct question first = request->questions[0];
    if (first.relation != ANY)
        return text_format("The given triples");
    if (first.object != ANY)
        return text_format("New hypotheses about the given pairs");
    if (first.subject == ANY)
        return text_format("New hypotheses in the whole graph");
    if (request->count > 1)
        return text_format("New hypotheses about %zu entities", request->count);
    return text_format("New hypotheses about %s", lookup_name(&request->entities, first.subject));
}

static struct hypothesis show(const struct finding *finding, size_t list_start)
{
    float chance = chance_of(finding->merit);
    return (struct hypothesis){.subject = finding->pair.subject,
                               .relation = finding->relation,
                               .object = finding->pair.object,
                               .chance = chance,
                               .pair_chance =
                                   finding->pair_chance < chance ? chance : finding->pair_chance,
                               .graph_score = finding->graph_score,
                               .text_score = finding->text_score,
                               .complex_score = finding->complex_score,
                               .known = finding->known,
                               .rung = rung_names[finding->rung],
                               .list_start = list_start};
}

/* Each entity has a list of its own. Given pairs or triples make one list. */
static int write_report(struct discovery *discovery, const struct discover_options *options,
                        struct error *error)
{
    const struct request *request = &discovery->request;
    struct findings *answers = &discovery->state.answers;
    if (request->questions[0].object != ANY) {
        for (size_t i = 0; i < answers->count; i++)
            answers->items[i].question = 0;
        findings_rank(answers, answers->count);
    }
    AUTO_FREE struct hypothesis *hypotheses = NEW(struct hypothesis, answers->count, error);
    if (!hypotheses)
        return -1;
    bool by_text = false;
    for (size_t i = 0, start = 0; i < answers->count; i++) {
        if (answers->items[i].question != answers->items[start].question)
            start = i;
        hypotheses[i] = show(&answers->items[i], start);
        by_text |= isnan(answers->items[i].pair_chance);
    }
    char meaning[512];
    forecaster_explain(&discovery->source.graph.timeline, meaning, sizeof meaning);
    if (by_text)
        TEXT_APPEND(meaning,
                    " For an entity that is answered from its text, it is that of being a fact.");
    log_line("%s", answers->count ? meaning : "no new hypothesis fits what was asked");
    AUTO_FREE char *title = make_title(request);
    if (!title)
        return fail_memory(error);
    struct report report = {title,
                            meaning,
                            rung_names[discovery->rung],
                            &request->entities,
                            &request->relations,
                            hypotheses,
                            answers->count};
    if (!options->no_evidence &&
        paths_find(request->timeline, request->past, hypotheses, answers->count, error) < 0) {
        if (error->code == ERROR_STOPPED)
            discovery_state_save(&discovery->state, &discovery->checkpoint, error);
        return -1;
    }
    return report_save(&report, &options->report, error);
}

/* With a text branch, the card is left to that. The model then scores its shortlist on the host. */
static int open_source(struct discovery *discovery, struct device **device,
                       const struct discover_options *options, struct error *error)
{
    struct compute_options compute = options->branch.compute;
    if (options->text)
        compute.device = "cpu";
    if (!(*device = compute_open(&compute, error)) ||
        source_open(&discovery->source, options->model, options->data, *device, error) < 0)
        return -1;
    discovery->rung = discovery->source.model.is_complex ? RUNG_COMPLEX : RUNG_GRAPH;
    discovery->threads = device_threads(*device);
    return 0;
}

static int check_text(const struct discovery *discovery, const struct discover_options *options,
                      struct error *error)
{
    const struct graph_model *graph = &discovery->source.graph;
    const struct text_branch *text = discovery->text;
    struct graph_identity own = {0};
    if (!discovery->source.model.is_complex && graph_identify(graph, &own, error) < 0)
        return -1;
    if (!text->graph || !text_equal(own.model, text->graph->identity.model) ||
        text->labels.relations.count != own.relations ||
        text->labels.entities.count != own.entities)
        return fail(error, "%s is not the graph model that %s was trained with", options->model,
                    options->text);
    return 0;
}

/* The text branch comes first, since a graph node may be waiting for it. */
static int open_models(struct discovery *discovery, struct device **device,
                       struct text_branch *text, const struct discover_options *options,
                       const struct graph_access *access, struct error *error)
{
    if (!options->text)
        return open_source(discovery, device, options, error);
    text->options = options->branch;
    if (trained_load(text, options->text, access, error) < 0 ||
        open_source(discovery, device, options, error) < 0)
        return -1;
    discovery->text = text;
    discovery->rung = text_equal(access->variant, "split") ? RUNG_SPLIT : RUNG_TEXT;
    return check_text(discovery, options, error);
}

static int answer(struct discovery *discovery, const struct discover_options *options,
                  struct error *error)
{
    double loaded = clock_seconds();
    if (request_read(&discovery->request, &options->request, &discovery->source.graph, error) < 0 ||
        discovery_state_open(&discovery->state, &discovery->checkpoint, &discovery->request,
                             discovery->rung, options->text ? options->text : options->model,
                             error) < 0)
        return -1;
    if (!discovery->source.is_fitted)
        log_line("fitting the chances; 'eros-kg discover --model %s%s --store' would keep them",
                 options->model, options->data.path ? " --data PATH" : "");
    if (discovery_run(discovery, error) < 0 || write_report(discovery, options, error) < 0)
        return -1;
    log_line("%zu hypotheses in %.2f s after loading", discovery->state.answers.count,
             clock_seconds() - loaded);
    return 0;
}

/* A worker only scores pairs. The leader finds them. */
static int work_for_leader(const struct discover_options *options,
                           const struct graph_access *access, struct error *error)
{
    AUTO(text_branch_free) struct text_branch text = {.options = options->branch};
    if (trained_load(&text, options->text, access, error) < 0)
        return -1;
    return scoring_serve(&text, error);
}

static int run(int argc, char **argv, const struct graph_access *access,
               struct discover_options *options, struct error *error)
{
    *options = (struct discover_options){
        .data.split_seed = -1, .branch.tokens = TEXT_TOKENS, .checkpoint = CHECKPOINT_DEFAULTS};
    if (parse_options(argc, argv, access, options, error) < 0)
        return -1;
    if (team_is_worker(access->team))
        return work_for_leader(options, access, error);
    if (report_prepare(&options->report, error) < 0 ||
        checkpoint_begin(&options->checkpoint, error) < 0)
        return -1;
    AUTO_DEVICE struct device *device = NULL;
    AUTO(text_branch_free) struct text_branch text = {0};
    AUTO(discovery_free)
    struct discovery discovery = {.checkpoint = options->checkpoint};
    if (open_models(&discovery, &device, &text, options, access, error) < 0)
        return -1;
    /* A text model remembers the columns of its texts. */
    if (options->text)
        options->request.names.entities.columns = text.options.entity_text.columns;
    discovery.entity_text = options->request.names.entities;
    if (options->store && (source_fit(&discovery.source, discovery.threads, error) < 0 ||
                           source_store(&discovery.source, options->model, error) < 0))
        return -1;
    if (!options->store && answer(&discovery, options, error) < 0)
        return -1;
    text.succeeded = true;
    return 0;
}

static int open_graph(const struct graph_access *access, struct device *device,
                      struct graph_branch **branch, struct error *error)
{
    const struct discover_options *options = access->settings;
    return (*branch = graph_branch_load(options->model, device, error)) ? 0 : -1;
}

int command_discover(int argc, char **argv, struct error *error)
{
    struct discover_options options;
    struct graph_access access = {.variant = "text", .open = open_graph, .settings = &options};
    return run(argc, argv, &access, &options, error);
}

int discover_split(int argc, char **argv, const struct graph_access *access, struct error *error)
{
    struct discover_options options;
    return run(argc, argv, access, &options, error);
}
