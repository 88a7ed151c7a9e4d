#include "kg/discover/request.h"

#include <string.h>
#include <strings.h>

#include "kg/memory.h"
#include "kg/triples_file.h"
#include "kg/unicode.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    MOST_NAMED = 8, /* labels in a message */
    SHOWN_BYTES = 48
};

int request_check(const struct request_options *options, struct error *error)
{
    int files = !!options->entities + !!options->pairs + !!options->triples;
    if (files + !!options->entity > 1)
        return fail_usage(error, "give only one of --entity, --entities, --pairs and --triples");
    if (options->columns && !files)
        return fail_usage(error, "--query-columns goes with --entities, --pairs or --triples");
    if (options->subject_domains && (files || options->entity))
        return fail_usage(error, "--subject-domain narrows only a search of the whole graph");
    if ((options->pairs || options->triples) && (options->domains || options->unlinked))
        return fail_usage(error, "--domain and --unlinked do not go with --pairs or --triples");
    if (options->triples && (options->relations || options->top))
        return fail_usage(error, "--triples scores every row, so it takes no --relation or --top");
    return 0;
}

void request_free(struct request *request)
{
    lookup_free(&request->entities);
    lookup_free(&request->relations);
    free(request->questions);
    free(request->narrowing.relations);
    free(request->narrowing.subject_domains);
    free(request->narrowing.object_domains);
    timeline_free(&request->grown);
    free(request->domains);
    *request = (struct request){0};
}

struct label_list {
    char text[MOST_NAMED * (SHOWN_BYTES + 8) + 16];
};

static struct label_list list_labels(const struct vocabulary *labels, int first)
{
    struct label_list list = {""};
    for (int id = first; id < labels->count && id < first + MOST_NAMED; id++) {
        TEXT_APPEND(list.text, "%s", id > first ? ", " : "");
        unicode_append_short(list.text, sizeof list.text, labels->labels[id], SHOWN_BYTES);
    }
    TEXT_APPEND(list.text, "%s", labels->count > first + MOST_NAMED ? " and more" : "");
    return list;
}

/* Gives the dataset's triples the graph's ids, and drops those of unknown relations. */
static int adopt_edges(struct dataset *edges, struct model_labels *labels, const char *path,
                       struct error *error)
{
    AUTO(vocabulary_free) struct vocabulary unknown = {0};
    int known_entities = labels->entities.count;
    size_t kept = 0;
    for (size_t i = 0; i < edges->all.count; i++) {
        struct triple triple = edges->all.items[i];
        const char *relation = edges->relations.labels[triple.relation];
        if ((triple.relation = vocabulary_find(&labels->relations, relation)) < 0) {
            if (vocabulary_add(&unknown, relation, error) < 0)
                return -1;
            continue;
        }
        char **entities = edges->entities.labels;
        if ((triple.subject = vocabulary_add(&labels->entities, entities[triple.subject], error)) <
                0 ||
            (triple.object = vocabulary_add(&labels->entities, entities[triple.object], error)) < 0)
            return -1;
        edges->all.items[kept++] = triple;
    }
    edges->all.count = kept;
    if (unknown.count)
        log_line("%s: skipped the relations that the model does not know: %s", path,
                 list_labels(&unknown, 0).text);
    if (kept == 0)
        return fail(error, "no triple in %s has a relation that the model knows", path);
    if (labels->entities.count > known_entities)
        log_line("%s has new entities: %s", path,
                 list_labels(&labels->entities, known_entities).text);
    return 0;
}

static int read_subjects(struct vocabulary *subjects, const struct request_options *options,
                         struct error *error)
{
    static const struct column column = {
        SUBJECT_NAMES ",entity,label,id,nodeid,entityid;name,nodename", COLUMN_REQUIRED};
    if (options->entity)
        return vocabulary_add(subjects, options->entity, error) < 0 ? -1 : 0;
    if (!options->entities)
        return 0;
    AUTO_TABLE struct table *table =
        table_open((struct table_file){options->entities, options->columns}, "--query-columns",
                   &column, 1, error);
    if (!table)
        return -1;
    int status;
    for (const char *cell; (status = table_next(table, &cell, error)) > 0;)
        if (vocabulary_add(subjects, cell, error) < 0)
            return -1;
    return status;
}

/* A subject that only --entity-text knows, by its label or else its name, is a new entity. */
static int open_entities(struct lookup *lookup, struct vocabulary *entities,
                         const struct vocabulary *subjects, struct table_file texts,
                         struct error *error)
{
    if (lookup_open(lookup, "entity", entities, texts, error) < 0)
        return -1;
    AUTO(vocabulary_free) struct vocabulary unknown = {0};
    AUTO(vocabulary_free) struct vocabulary others = {0};
    for (int i = 0; i < subjects->count && texts.path; i++)
        if (lookup_try(lookup, subjects->labels[i]) < 0 &&
            vocabulary_add(&unknown, subjects->labels[i], error) < 0)
            return -1;
    if (unknown.count && names_list_others(&others, texts, entities, error) < 0)
        return -1;
    if (!others.count)
        return 0;
    AUTO(lookup_free) struct lookup described = {0};
    /* This fails if none of them has a name, and they are then found by label. */
    lookup_open(&described, "entity", &others, texts, &(struct error){0});
    for (int i = 0; i < unknown.count; i++) {
        int id = lookup_try(&described, unknown.labels[i]);
        if (id >= 0 && vocabulary_add(entities, others.labels[id], error) < 0)
            return -1;
    }
    lookup_free(lookup);
    return lookup_open(lookup, "entity", entities, texts, error);
}

static int give_domains(struct request *request, struct graph_model *graph,
                        const struct dataset *edges, struct error *error)
{
    const struct vocabulary *entities = &graph->labels.entities;
    if (!(request->domains = NEW(int32_t, entities->count, error)))
        return -1;
    memcpy(request->domains, graph->domains, graph->shape.entities * sizeof *request->domains);
    for (int id = graph->shape.entities; id < entities->count && graph->domain_labels.count; id++) {
        int own =
            edges->entity_domains ? vocabulary_find(&edges->entities, entities->labels[id]) : -1;
        const char *domain = own < 0 ? "-" : edges->domains.labels[edges->entity_domains[own]];
        if ((request->domains[id] = vocabulary_add(&graph->domain_labels, domain, error)) < 0)
            return -1;
    }
    return 0;
}

/* New edges count as the latest. */
static int grow_graph(struct request *request, const struct graph_model *graph,
                      struct triples edges, struct error *error)
{
    request->timeline = &graph->timeline;
    request->past = timeline_view(&graph->timeline, request->view);
    if (!edges.count && graph->labels.entities.count == graph->shape.entities)
        return 0;
    struct timeline *grown = &request->grown;
    size_t old = request->past.known.end;
    if (old + edges.count > DATASET_MAX_TRIPLES)
        return fail(error, "more than the limit of %d triples", DATASET_MAX_TRIPLES);
    if (!(grown->triples = NEW(struct triple, old + edges.count, error)))
        return -1;
    memcpy(grown->triples, graph->timeline.triples, old * sizeof *grown->triples);
    memcpy(grown->ends, graph->timeline.ends, sizeof grown->ends);
    if (edges.count)
        qsort(edges.items, edges.count, sizeof *edges.items, triple_compare);
    for (size_t i = 0; i < edges.count; i++)
        grown->triples[old + i] = edges.items[i];
    request->past.known.end = grown->ends[SPLIT_TEST] = (int32_t)(old + edges.count);
    request->timeline = grown;
    return timeline_index(grown, graph->labels.entities.count, graph->shape.relations, error);
}

static int add_question(struct request *request, struct question question, struct error *error)
{
    if ((request->count + 1) * request->top > REQUEST_MOST_HYPOTHESES)
        return fail(error,
                    "more than the limit of %d hypotheses; ask fewer questions, or lower --top",
                    REQUEST_MOST_HYPOTHESES);
    if (memory_make_room(&request->questions, request->count, sizeof question, error) < 0)
        return -1;
    request->questions[request->count++] = question;
    return 0;
}

static int ask_subjects(struct request *request, const struct vocabulary *subjects,
                        struct error *error)
{
    for (int i = 0; i < subjects->count; i++) {
        int id = lookup_cell(&request->entities, NULL, subjects->labels[i], error);
        if (id == -1 ||
            (id >= 0 && add_question(request, (struct question){id, ANY, ANY}, error) < 0))
            return -1;
    }
    return 0;
}

static int ask_row(struct request *request, const struct table *table, const char *subject,
                   const char *relation, const char *object, struct error *error)
{
    struct question question = {.relation = ANY};
    if ((question.subject = lookup_cell(&request->entities, table, subject, error)) == -1 ||
        (question.object = lookup_cell(&request->entities, table, object, error)) == -1 ||
        (relation &&
         (question.relation = lookup_cell(&request->relations, table, relation, error)) == -1))
        return -1;
    if (question.subject == LOOKUP_SKIPPED || question.relation == LOOKUP_SKIPPED ||
        question.object == LOOKUP_SKIPPED)
        return 0;
    return add_question(request, question, error);
}

static int ask_rows(struct request *request, const struct request_options *options,
                    struct error *error)
{
    static const struct column of_pairs[] = {{SUBJECT_NAMES, COLUMN_REQUIRED},
                                             {OBJECT_NAMES, COLUMN_REQUIRED},
                                             {"relation;predicate", COLUMN_BY_HEADER}};
    static const struct column of_triples[] = {{SUBJECT_NAMES, COLUMN_REQUIRED},
                                               {RELATION_NAMES, COLUMN_REQUIRED},
                                               {OBJECT_NAMES, COLUMN_REQUIRED},
                                               {"time,timestamp,date,day,year", COLUMN_OPTIONAL}};
    bool triples = options->triples;
    struct table_file file = {triples ? options->triples : options->pairs, options->columns};
    AUTO_TABLE struct table *table =
        table_open(file, "--query-columns", triples ? of_triples : of_pairs,
                   triples ? COUNT_OF(of_triples) : COUNT_OF(of_pairs), error);
    if (!table)
        return -1;
    int status;
    for (const char *row[COUNT_OF(of_triples)]; (status = table_next(table, row, error)) > 0;)
        if (ask_row(request, table, row[0], triples ? row[1] : NULL, row[triples ? 2 : 1], error) <
            0)
            return table_blame(table, error);
    return status;
}

static int ask(struct request *request, const struct request_options *options,
               const struct vocabulary *subjects, struct error *error)
{
    bool by_rows = options->pairs || options->triples;
    request->top = options->top;
    if (!request->top && by_rows)
        request->top = 1;
    if (!request->top)
        request->top = options->entity || options->entities ? 10 : 100;
    if (!by_rows && !options->entities) {
        int id = options->entity ? lookup_typed(&request->entities, options->entity, error) : ANY;
        if (options->entity && id < 0)
            return -1;
        return add_question(request, (struct question){id, ANY, ANY}, error);
    }
    if ((by_rows ? ask_rows(request, options, error) : ask_subjects(request, subjects, error)) < 0)
        return -1;
    if (request->count == 0)
        return fail(error, "the file has no row that the model knows%s",
                    request->entities.names.count ? "" : "; to ask by name, give --entity-text");
    return 0;
}

static int find_relation(void *relations, const char *typed, struct error *error)
{
    return lookup_typed(relations, typed, error);
}

static int find_domain(void *labels, const char *typed, struct error *error)
{
    const struct vocabulary *domains = labels;
    if (domains->count == 0)
        return fail(
            error,
            "the model does not hold its domains' names; give the --data that it was trained on");
    size_t size = unicode_trim(&typed, strlen(typed));
    AUTO_FREE char *text = unicode_normalise(typed, size, UTF8PROC_COMPOSE, error);
    if (!text)
        return -1;
    int id = vocabulary_find(domains, text), alike = 0;
    if (id >= 0)
        return id;
    for (int i = 0; i < domains->count; i++)
        if (strcasecmp(domains->labels[i], text) == 0) {
            id = i;
            alike++;
        }
    if (alike == 1)
        return id;
    if (domains->count == 1 && text_equal(domains->labels[0], "-"))
        return fail(error, "the model's data has no columns subject_domain and object_domain");
    return fail(error, "'%s' is not one of the domains: %s", text, list_labels(domains, 0).text);
}

/* A label may hold commas, so the longest stretch of the list that names one is taken first. */
static int choose(bool **chosen, size_t count, const char *list,
                  int (*find)(void *labels, const char *typed, struct error *error), void *labels,
                  struct error *error)
{
    if (!list)
        return 0;
    if (!(*chosen = NEW(bool, count, error)))
        return -1;
    AUTO_FREE char *item = NEW(char, strlen(list) + 1, error);
    if (!item)
        return -1;
    do {
        int id;
        memcpy(item, list, strlen(list) + 1);
        while ((id = find(labels, item, error)) < 0) {
            char *comma = strrchr(item, ',');
            if (!comma)
                return -1;
            *comma = '\0';
        }
        (*chosen)[id] = true;
        list += strlen(item);
    } while (*list++ == ',' && *list);
    return 0;
}

static int take_digest(struct request *request, const struct graph_model *graph, size_t domains,
                       struct error *error)
{
    const struct narrowing *narrowing = &request->narrowing;
    const bool *lists[] = {narrowing->relations, narrowing->subject_domains,
                           narrowing->object_domains};
    EVP_MD_CTX *digest = digest_start();
    for (int id = 0; id < graph->labels.entities.count; id++)
        digest_add_text(&digest, graph->labels.entities.labels[id]);
    for (int id = 0; id < graph->labels.relations.count; id++)
        digest_add_text(&digest, graph->labels.relations.labels[id]);
    digest_add(&digest, request->timeline->triples,
               request->past.known.end * sizeof(struct triple));
    digest_add(&digest, request->questions, request->count * sizeof *request->questions);
    digest_add(&digest, &narrowing->unlinked, sizeof narrowing->unlinked);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        size_t count = list == 0 ? (size_t)graph->shape.relations : domains;
        digest_add_text(&digest, "list");
        for (size_t i = 0; lists[list] && i < count; i++)
            if (lists[list][i])
                digest_add(&digest, &i, sizeof i);
    }
    return digest_finish(digest, request->digest, error);
}

int request_read(struct request *request, const struct request_options *options,
                 struct graph_model *graph, struct error *error)
{
    AUTO(dataset_free) struct dataset edges = {0};
    AUTO(vocabulary_free) struct vocabulary subjects = {0};
    struct model_labels *labels = &graph->labels;
    struct narrowing *narrowing = &request->narrowing;
    if (options->without_test && dataset_was_all_trained_on(graph->settings))
        return fail(error, "the model was trained with --train-on-all, so it knows every triple, "
                           "and --without-test has none to leave out");
    request->view = options->without_test ? VIEW_TEST : VIEW_ALL;
    narrowing->unlinked = options->unlinked;
    if (options->edges &&
        (triples_file_read(&edges, options->edges, &options->edge_reading, error) < 0 ||
         adopt_edges(&edges, labels, options->edges, error) < 0))
        return -1;
    if (read_subjects(&subjects, options, error) < 0 ||
        open_entities(&request->entities, &labels->entities, &subjects, options->names.entities,
                      error) < 0 ||
        give_domains(request, graph, &edges, error) < 0 ||
        grow_graph(request, graph, edges.all, error) < 0 ||
        lookup_open(&request->relations, "relation", &labels->relations, options->names.relations,
                    error) < 0 ||
        ask(request, options, &subjects, error) < 0)
        return -1;
    size_t domains = (size_t)labels->entities.count + graph->domain_labels.count;
    if (choose(&narrowing->relations, labels->relations.count, options->relations, find_relation,
               &request->relations, error) < 0 ||
        choose(&narrowing->object_domains, domains, options->domains, find_domain,
               &graph->domain_labels, error) < 0 ||
        choose(&narrowing->subject_domains, domains, options->subject_domains, find_domain,
               &graph->domain_labels, error) < 0)
        return -1;
    return take_digest(request, graph, domains, error);
}
