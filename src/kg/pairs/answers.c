/*
 * The checkpoint is one line of JSON, then the table so far. It counts the rows of the query file
 * that are done, skipped or not. Version 1 lacks the table's last column.
 */
#include "kg/pairs/answers.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "kg/best.h"
#include "kg/digest.h"
#include "kg/memory.h"
#include "kg/out_file.h"
#include "kg/pairs/queries.h"
#include "kg/pairs/rows.h"
#include "kg/progress.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    FORMAT_VERSION = 2,
    QUERIES_AT_ONCE = 256
};

struct answers {
    struct answer_options *options;
    struct row_labels labels;
    bool skips_known;
    struct queries queries;
    size_t done, rows_done; /* of `queries`, and of their file */
    json_object *settings;
    json_object *models; /* a digest for each rung that has answered */
    char *checkpoint_path;
    FILE *table;      /* a temporary file */
    float *ranked_by; /* one query's scores */
    int32_t *best;
    struct progress progress;
};

void release_answers(struct answers **answers)
{
    if (!*answers)
        return;
    lookup_free(&(*answers)->labels.entities);
    lookup_free(&(*answers)->labels.relations);
    known_free(&(*answers)->labels.known);
    queries_free(&(*answers)->queries);
    json_object_put((*answers)->settings);
    json_object_put((*answers)->models);
    free((*answers)->checkpoint_path);
    release_stream(&(*answers)->table);
    free((*answers)->ranked_by);
    free((*answers)->best);
    free(*answers);
    *answers = NULL;
}

static json_object *describe_settings(const struct answers *answers)
{
    json_object *settings = json_object_new_object();
    json_set_text(settings, "data", answers->queries.digest);
    json_set_integer(settings, "top", answers->options->top);
    json_set_flag(settings, "json", answers->options->json);
    json_set_text(settings, "known", known_choice(answers->options->known));
    return settings;
}

static int describe_model(struct answers *answers, struct error *error)
{
    const struct answer_options *options = answers->options;
    char text[DIGEST_TEXT_SIZE];
    EVP_MD_CTX *digest = digest_start();
    digest_add_text(&digest, options->data_digest ? options->data_digest : "");
    int status = options->model ? model_folder_digest(options->model, &digest, error) : 0;
    if (digest_finish(digest, text, error) < 0 || status < 0)
        return -1;
    answers->models = json_object_new_object();
    json_set_text(answers->models, answers->labels.rung, text);
    return 0;
}

static int adopt_models(struct answers *answers, json_object *saved, struct error *error)
{
    const char *rung = answers->labels.rung;
    if (!json_object_is_type(saved, json_type_object))
        return fail(error, "%s is damaged; remove it to start again", answers->checkpoint_path);
    json_object_object_foreach (saved, name, digest) {
        if (text_equal(name, rung) && !json_object_equal(digest, json_child(answers->models, rung)))
            return fail(error, "%s holds the answers of another %s model; remove it to start again",
                        answers->checkpoint_path, rung);
        json_set(answers->models, name, json_object_get(digest));
    }
    return 0;
}

/* Copies the rest of `from`. Returns -1 with errno set. */
static int copy_stream(FILE *from, int to)
{
    char block[1 << 16];
    for (size_t got; (got = fread(block, 1, sizeof block, from)) > 0;)
        if (file_write_all(to, block, got) < 0)
            return -1;
    return ferror(from) ? -1 : 0;
}

/* Whether the rows of version 1 are known facts was not asked, so their last cell is empty. */
static int add_last_column(FILE *from, FILE *to, int64_t *bytes_read)
{
    AUTO_FREE char *line = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, from)) > 0; *bytes_read += length)
        if (*bytes_read == 0)
            rows_write_heading(to);
        else
            fprintf(to, "%.*s\t\n", (int)length - 1, line);
    return ferror(from) || fflush(to) != 0 ? -1 : 0;
}

static int restore_table(struct answers *answers, FILE *file, int64_t version, int64_t *bytes_read)
{
    if (version == 1 && !answers->options->json)
        return add_last_column(file, answers->table, bytes_read);
    if (copy_stream(file, fileno(answers->table)) < 0 || fseek(answers->table, 0, SEEK_END) < 0)
        return -1;
    *bytes_read = ftell(answers->table);
    return 0;
}

static int restore(struct answers *answers, FILE *file, struct error *error)
{
    const char *path = answers->checkpoint_path;
    const struct queries *queries = &answers->queries;
    char line[1024] = "";
    AUTO_JSON json_object *header =
        fgets(line, sizeof line, file) ? json_parse(line, strcspn(line, "\n"), error) : NULL;
    int64_t version = json_integer(header, "version"), bytes = 0;
    if (version < 1 || version > FORMAT_VERSION)
        return fail(error, "%s is not a checkpoint of a format version up to %d", path,
                    FORMAT_VERSION);
    if (version == 1)
        json_set_text(json_child(header, "settings"), "known",
                      json_text(answers->settings, "known"));
    if (checkpoint_match(path, json_child(header, "settings"), answers->settings, error) < 0 ||
        adopt_models(answers, json_child(header, "models"), error) < 0)
        return -1;
    if (restore_table(answers, file, version, &bytes) < 0)
        return fail_errno(error, "cannot copy %s", path);
    answers->rows_done = json_integer(header, "done");
    if (bytes != json_integer(header, "bytes") || answers->rows_done > queries->rows)
        return fail(error, "%s is damaged; remove it to start again", path);
    while (answers->done < queries->count &&
           (size_t)queries->numbers[answers->done] <= answers->rows_done)
        answers->done++;
    log_line("resuming after %zu of %zu queries", answers->rows_done, queries->rows);
    return 0;
}

static int start_table(struct answers *answers, struct error *error)
{
    if (!(answers->table = tmpfile()))
        return fail_errno(error, "cannot create a temporary file");
    const char *folder = answers->options->checkpoint.folder;
    if (folder) {
        if (!(answers->checkpoint_path = text_format("%s/hypotheses.checkpoint", folder)))
            return fail_memory(error);
        if (describe_model(answers, error) < 0)
            return -1;
        AUTO_FCLOSE FILE *file = fopen(answers->checkpoint_path, "re");
        if (file)
            return restore(answers, file, error);
        if (errno != ENOENT)
            return fail_errno(error, "cannot read %s", answers->checkpoint_path);
    }
    if (!answers->options->json)
        rows_write_heading(answers->table);
    return 0;
}

int answers_read_facts(struct answer_options *options, struct dataset *dataset,
                       struct dataset_options data, json_object *settings,
                       const struct model_labels *labels, struct error *error)
{
    data.train_on_all = true; /* facts need no split */
    if (data.path && model_load_data(dataset, data, settings, labels, FOR_ANSWERING, error) < 0)
        return -1;
    options->facts.triples = dataset->all;
    return 0;
}

int answers_find_known(struct known *known, const struct answer_options *options,
                       const struct model_labels *labels, struct error *error)
{
    const struct stored_facts *facts = &options->facts;
    if (known_check_option(options->known, error) < 0)
        return -1;
    if ((facts->triples.count ? known_of_stored(known, facts, labels, error)
                              : known_load(known, labels, options->model, error)) < 0)
        return -1;
    if (!known->count)
        log_line(
            "%s was stored without its facts, so known ones can be neither skipped nor marked; "
            "give --data, or train it again",
            options->model);
    return 0;
}

static int prepare(struct answers *answers, const struct model_labels *model, struct error *error)
{
    struct answer_options *options = answers->options;
    struct row_labels *labels = &answers->labels;
    const struct names_options *names = &options->names;
    if (!options->queries)
        return fail_usage(error, "--queries FILE is needed");
    if (out_file_prepare("out", options->out, error) < 0 ||
        checkpoint_begin(&options->checkpoint, error) < 0 ||
        answers_find_known(&labels->known, options, model, error) < 0 ||
        lookup_open(&labels->entities, "entity", &model->entities, names->entities, error) < 0 ||
        lookup_open(&labels->relations, "relation", &model->relations, names->relations, error) <
            0 ||
        queries_read(&answers->queries,
                     (struct table_file){options->queries, options->query_columns},
                     &labels->entities, error) < 0 ||
        !(answers->ranked_by = NEW(float, model->relations.count, error)) ||
        !(answers->best = NEW(int32_t, model->relations.count, error)))
        return -1;
    answers->skips_known = known_skips(&labels->known, options->known);
    answers->settings = describe_settings(answers);
    if (start_table(answers, error) < 0)
        return -1;
    answers->progress = progress_start((int64_t)answers->done, (int64_t)answers->queries.count);
    return 0;
}

struct answers *answers_open(struct answer_options *options, const char *rung,
                             const struct model_labels *labels, struct error *error)
{
    struct answers *answers = NEW(struct answers, 1, error);
    if (!answers)
        return NULL;
    answers->options = options;
    answers->labels.rung = rung;
    if (prepare(answers, labels, error) < 0)
        release_answers(&answers);
    return answers;
}

const struct pair *answers_pending(const struct answers *answers, size_t *count)
{
    *count = answers->queries.count - answers->done;
    return answers->queries.pairs + answers->done;
}

static int send_table(struct answers *answers, int fd, const char *name, struct error *error)
{
    if (ferror(answers->table) || fseek(answers->table, 0, SEEK_SET) < 0)
        return fail_errno(error, "cannot write a temporary file");
    if (copy_stream(answers->table, fd) < 0 || fseek(answers->table, 0, SEEK_END) < 0)
        return fail_errno(error, "cannot write %s", name);
    return 0;
}

static int write_table(struct answers *answers, const char *path, const char *preface,
                       struct error *error)
{
    AUTO(draft_discard) struct draft draft = {0};
    if (draft_open(&draft, path, 0666, error) < 0 ||
        draft_write(&draft, preface, strlen(preface), error) < 0 ||
        send_table(answers, draft.fd, path, error) < 0)
        return -1;
    return draft_commit(&draft, error);
}

int answers_save(struct answers *answers, struct error *error)
{
    if (!answers->checkpoint_path)
        return 0;
    char line[1024];
    AUTO_JSON json_object *header = json_object_new_object();
    json_set_integer(header, "version", FORMAT_VERSION);
    json_set(header, "settings", json_object_get(answers->settings));
    json_set(header, "models", json_object_get(answers->models));
    json_set_integer(header, "done", (int64_t)answers->rows_done);
    json_set_integer(header, "bytes", ftell(answers->table));
    TEXT_PUT(line, "%s\n", json_line(header));
    if (write_table(answers, answers->checkpoint_path, line, error) < 0)
        return -1;
    return checkpoint_commit(&answers->options->checkpoint, error);
}

static int answer_next(struct answers *answers, const struct pair_scores *all, size_t offset,
                       struct error *error)
{
    int relations = answers->labels.relations.labels->count, candidates = relations;
    struct ranked_query query = {
        .number = answers->queries.numbers[answers->done],
        .pair = answers->queries.pairs[answers->done],
        .scores = {all->score + offset, all->graph ? all->graph + offset : NULL,
                   all->text ? all->text + offset : NULL,
                   all->complex ? all->complex + offset : NULL},
        .relations = answers->best,
    };
    for (int i = 0; i < relations; i++) {
        answers->ranked_by[i] = query.scores.score[i];
        if (!isfinite(query.scores.score[i]))
            return fail(error, "the model gives query %zu a score that is not a number",
                        query.number);
    }
    if (answers->skips_known)
        candidates -= known_sink_relations(&answers->labels.known, query.pair.subject,
                                           query.pair.object, answers->ranked_by);
    query.count = MIN(answers->options->top, candidates);
    best_scores(answers->ranked_by, relations, answers->best, query.count);
    (answers->options->json ? rows_write_json : rows_write_tsv)(answers->table, &answers->labels,
                                                                &query);
    answers->done++;
    answers->rows_done = query.number;
    return 0;
}

int answers_add(struct answers *answers, size_t count, const struct pair_scores *scores,
                struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (answer_next(answers, scores, i * answers->labels.relations.labels->count, error) < 0)
            return -1;
    if (progress_due(&answers->progress) || answers->done == answers->queries.count)
        progress_report(&answers->progress, (int64_t)answers->done, "%s: query %zu of %zu",
                        answers->labels.rung, answers->done, answers->queries.count);
    return checkpoint_due(&answers->options->checkpoint) ? answers_save(answers, error) : 0;
}

int answers_finish(struct answers *answers, struct error *error)
{
    if (answers->options->out)
        return write_table(answers, answers->options->out, "", error);
    return send_table(answers, STDOUT_FILENO, "to standard output", error);
}

int answers_by_one_branch(struct answer_options *options, const char *rung,
                          const struct model_labels *labels, pair_scorer *scorer, void *model,
                          struct error *error)
{
    AUTO_FREE float *scores = NEW(float, (size_t)QUERIES_AT_ONCE * labels->relations.count, error);
    AUTO_ANSWERS struct answers *answers =
        scores ? answers_open(options, rung, labels, error) : NULL;
    if (!answers)
        return -1;
    struct pair_scores branches = {.score = scores};
    *(text_equal(rung, "graph") ? &branches.graph : &branches.complex) = scores;
    for (;;) {
        size_t count;
        const struct pair *pairs = answers_pending(answers, &count);
        if (count == 0)
            return answers_finish(answers, error);
        count = count < QUERIES_AT_ONCE ? count : QUERIES_AT_ONCE;
        if (scorer(model, pairs, (int)count, scores, error) < 0 ||
            answers_add(answers, count, &branches, error) < 0)
            return -1;
    }
}
