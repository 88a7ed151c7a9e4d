/* The checkpoint is one line of JSON, then the table so far. */
#include "kg/pairs/answers.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "kg/best.h"
#include "kg/digest.h"
#include "kg/memory.h"
#include "kg/pairs/rows.h"
#include "kg/progress.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    FORMAT_VERSION = 1,
    QUERIES_AT_ONCE = 256
};

struct answers {
    struct answer_options *options;
    struct row_labels labels;
    struct pairs queries;
    size_t done;
    json_object *settings;
    json_object *models; /* a digest for each rung that has answered */
    char *checkpoint_path;
    FILE *table; /* a temporary file */
    int32_t *best;
    struct progress progress;
};

void release_answers(struct answers **answers)
{
    if (!*answers)
        return;
    names_free(&(*answers)->labels.entity_names);
    names_free(&(*answers)->labels.relation_names);
    pairs_free(&(*answers)->queries);
    json_object_put((*answers)->settings);
    json_object_put((*answers)->models);
    free((*answers)->checkpoint_path);
    release_stream(&(*answers)->table);
    free((*answers)->best);
    free(*answers);
    *answers = NULL;
}

/* The queries count by their labels, since each rung's model may number them differently. */
static int describe_settings(struct answers *answers, struct error *error)
{
    char text[DIGEST_TEXT_SIZE];
    char **labels = answers->labels.entities->labels;
    EVP_MD_CTX *digest = digest_start();
    for (size_t i = 0; i < answers->queries.count; i++) {
        digest_add_text(&digest, labels[answers->queries.items[i].subject]);
        digest_add_text(&digest, labels[answers->queries.items[i].object]);
    }
    if (digest_finish(digest, text, error) < 0)
        return -1;
    answers->settings = json_object_new_object();
    json_set_text(answers->settings, "data", text);
    json_set_integer(answers->settings, "top", answers->options->top);
    json_set_flag(answers->settings, "json", answers->options->json);
    return 0;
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

static int restore(struct answers *answers, FILE *file, struct error *error)
{
    const char *path = answers->checkpoint_path;
    char line[1024] = "";
    AUTO_JSON json_object *header =
        fgets(line, sizeof line, file) ? json_parse(line, strcspn(line, "\n"), error) : NULL;
    if (json_integer(header, "version") != FORMAT_VERSION)
        return fail(error, "%s is not a checkpoint of format version %d", path, FORMAT_VERSION);
    if (checkpoint_match(path, json_child(header, "settings"), answers->settings, error) < 0 ||
        adopt_models(answers, json_child(header, "models"), error) < 0)
        return -1;
    if (copy_stream(file, fileno(answers->table)) < 0 || fseek(answers->table, 0, SEEK_END) < 0)
        return fail_errno(error, "cannot copy %s", path);
    answers->done = json_integer(header, "done");
    if (ftell(answers->table) != json_integer(header, "bytes") ||
        answers->done > answers->queries.count)
        return fail(error, "%s is damaged; remove it to start again", path);
    log_line("resuming after %zu of %zu queries", answers->done, answers->queries.count);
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

static int prepare(struct answers *answers, struct error *error)
{
    struct answer_options *options = answers->options;
    struct row_labels *labels = &answers->labels;
    char out[PATH_MAX];
    TEXT_PUT(out, "%s", options->out ? options->out : ".");
    if (!options->queries)
        return fail_usage(error, "--queries FILE is needed");
    /* The table takes its place by a rename, and only when all the work is done. */
    struct stat status;
    if (options->out && stat(options->out, &status) == 0 && !S_ISREG(status.st_mode))
        return fail_usage(error, "--out takes a plain file, and %s is not one", options->out);
    if (checkpoint_begin(&options->checkpoint, error) < 0 ||
        folder_create(dirname(out), 0777, error) < 0 ||
        pairs_read(&answers->queries, options->queries, labels->entities, error) < 0 ||
        names_load(&labels->entity_names, options->names.entities, labels->entities, error) < 0 ||
        names_load(&labels->relation_names, options->names.relations, labels->relations, error) <
            0 ||
        !(answers->best = NEW(int32_t, labels->relations->count, error)) ||
        describe_settings(answers, error) < 0 || start_table(answers, error) < 0)
        return -1;
    answers->progress = progress_start((int64_t)answers->done, (int64_t)answers->queries.count);
    return 0;
}

struct answers *answers_open(struct answer_options *options, const char *rung,
                             const struct vocabulary *entities, const struct vocabulary *relations,
                             struct error *error)
{
    struct answers *answers = NEW(struct answers, 1, error);
    if (!answers)
        return NULL;
    answers->options = options;
    answers->labels =
        (struct row_labels){.rung = rung, .entities = entities, .relations = relations};
    if (prepare(answers, error) < 0)
        release_answers(&answers);
    return answers;
}

const struct pair *answers_pending(const struct answers *answers, size_t *count)
{
    *count = answers->queries.count - answers->done;
    return answers->queries.items + answers->done;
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
    json_set_integer(header, "done", (int64_t)answers->done);
    json_set_integer(header, "bytes", ftell(answers->table));
    TEXT_PUT(line, "%s\n", json_line(header));
    if (write_table(answers, answers->checkpoint_path, line, error) < 0)
        return -1;
    return checkpoint_commit(&answers->options->checkpoint, error);
}

static int answer_next(struct answers *answers, const struct pair_scores *all, size_t offset,
                       struct error *error)
{
    int relations = answers->labels.relations->count, top = answers->options->top;
    struct ranked_query query = {
        .number = answers->done + 1,
        .pair = answers->queries.items[answers->done],
        .scores = {all->score + offset, all->graph ? all->graph + offset : NULL,
                   all->text ? all->text + offset : NULL,
                   all->complex ? all->complex + offset : NULL},
        .relations = answers->best,
        .count = top < relations ? top : relations,
    };
    for (int i = 0; i < relations; i++)
        if (!isfinite(query.scores.score[i]))
            return fail(error, "the model gives query %zu a score that is not a number",
                        query.number);
    best_scores(query.scores.score, relations, answers->best, query.count);
    (answers->options->json ? rows_write_json : rows_write_tsv)(answers->table, &answers->labels,
                                                                &query);
    answers->done++;
    return 0;
}

int answers_add(struct answers *answers, size_t count, const struct pair_scores *scores,
                struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (answer_next(answers, scores, i * answers->labels.relations->count, error) < 0)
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
        scores ? answers_open(options, rung, &labels->entities, &labels->relations, error) : NULL;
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
