/* eros-kg complex predict: the missing part of one triple, or the relations for a file of pairs. */
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <utf8proc.h>

#include "kg/best.h"
#include "kg/command.h"
#include "kg/complex/model.h"
#include "kg/compute.h"
#include "kg/lookup.h"
#include "kg/memory.h"
#include "kg/pairs/answers.h"
#include "kg/unicode.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum part {
    SUBJECT,
    RELATION,
    OBJECT,
    PART_COUNT
};

enum {
    SHOWN_TEXT_BYTES = 72,
    SHOWN_LABEL_WIDTH = 40
};

static const char *const part_names[PART_COUNT] = {"subject", "relation", "object"};

struct question {
    enum part missing;
    int32_t ids[PART_COUNT];
    struct lookup entities, relations;
    struct known known;
    bool skips_known;
    float *scores; /* of every candidate for the missing part */
    double log_sum;
    int32_t *best;
    int top, skipped;
};

static void question_free(struct question *question)
{
    lookup_free(&question->entities);
    lookup_free(&question->relations);
    known_free(&question->known);
    free(question->scores);
    free(question->best);
}

static const struct lookup *lookup_of(const struct question *question, enum part part)
{
    return part == RELATION ? &question->relations : &question->entities;
}

static const char *label_of(const struct question *question, enum part part, int id)
{
    return lookup_label(lookup_of(question, part), id);
}

static const char *text_of(const struct question *question, enum part part, int id)
{
    return names_text(&lookup_of(question, part)->names, id);
}

/* Whether the triple is known with `candidate` as its missing part. */
static bool is_known(const struct question *question, int candidate)
{
    int32_t ids[PART_COUNT];
    memcpy(ids, question->ids, sizeof ids);
    ids[question->missing] = candidate;
    return known_has(&question->known, ids[SUBJECT], ids[RELATION], ids[OBJECT]);
}

static void skip_known(struct question *question, int count)
{
    for (int i = 0; i < count; i++)
        if (is_known(question, i)) {
            question->scores[i] = -INFINITY;
            question->skipped++;
        }
}

static int score_entities(const struct complex_model *model, struct question *question,
                          struct error *error)
{
    struct device *device = model->device;
    int entities = model->labels.entities.count;
    int32_t rows[2] = {question->ids[SUBJECT], question->ids[RELATION]};
    if (question->missing == SUBJECT) {
        rows[0] = question->ids[OBJECT];
        rows[1] += model->labels.relations.count;
    }
    const int32_t *given = device_clone(device, rows, 2, sizeof *rows);
    float *query = DEVICE_NEW(device, float, model->entities.columns);
    float *scores = DEVICE_NEW(device, float, entities);
    complex_make_queries(model, given, given + 1, 1, query);
    complex_score(model, query, 1, model->entities.data, entities, scores);
    device_download(device, question->scores, scores, entities * sizeof *scores);
    return compute_check(device, error);
}

static int solve(const struct complex_model *model, struct question *question, struct error *error)
{
    int count = lookup_of(question, question->missing)->labels->count;
    struct pair pair = {question->ids[SUBJECT], question->ids[OBJECT]};
    if (!(question->scores = NEW(float, count, error)) ||
        !(question->best = NEW(int32_t, MIN(question->top, count), error)) ||
        (question->missing == RELATION
             ? complex_score_pairs(model, &pair, 1, question->scores, error)
             : score_entities(model, question, error)) < 0)
        return -1;
    if (question->skips_known)
        skip_known(question, count);
    question->top = MIN(question->top, count - question->skipped);
    if (question->top == 0)
        return 0;
    best_scores(question->scores, count, question->best, question->top);
    double largest = question->scores[question->best[0]], sum = 0;
    for (int i = 0; i < count; i++)
        sum += exp(question->scores[i] - largest);
    question->log_sum = largest + log(sum);
    return isfinite(sum) ? 0 : fail(error, "the model gives scores that are not numbers");
}

static const char *show_text(const char *text, char shown[SHOWN_TEXT_BYTES + 4])
{
    shown[0] = '\0';
    unicode_append_short(shown, SHOWN_TEXT_BYTES + 4, text ? text : "", SHOWN_TEXT_BYTES);
    return text_printable(shown);
}

/* The columns that a label takes in a terminal. A Korean letter takes two. */
static int width_of(const char *label)
{
    int width = 0;
    int32_t letter;
    for (ssize_t size; *label && (size = utf8proc_iterate((const uint8_t *)label, -1, &letter)) > 0;
         label += size)
        width += utf8proc_charwidth(letter);
    return width;
}

/* Pads the label to `width` if anything follows it. */
static void print_line_end(const struct question *question, enum part part, int id, int width,
                           bool known)
{
    char label[1024], text[SHOWN_TEXT_BYTES + 4];
    TEXT_PUT(label, "%s", label_of(question, part, id));
    show_text(text_of(question, part, id), text);
    fputs(text_printable(label), stdout);
    if (text[0] || known)
        printf("%*s", MAX(width - width_of(label), 0), "");
    if (text[0])
        printf("  %s", text);
    puts(known ? "  (known)" : "");
}

static void print_for_people(const struct question *question)
{
    enum part missing = question->missing;
    for (enum part part = SUBJECT; part < PART_COUNT; part++) {
        if (part == missing)
            continue;
        printf("%-9s ", part_names[part]);
        print_line_end(question, part, question->ids[part], 0, false);
    }
    int width = 0;
    for (int i = 0; i < question->top; i++)
        width = MAX(width, width_of(label_of(question, missing, question->best[i])));
    printf("\nrank    score  probability  %s\n", part_names[missing]);
    for (int i = 0; i < question->top; i++) {
        int id = question->best[i];
        float score = question->scores[id];
        printf("%4d %8.3f %12.4f  ", i + 1, score, exp(score - question->log_sum));
        print_line_end(question, missing, id, MIN(width, SHOWN_LABEL_WIDTH),
                       is_known(question, id));
    }
}

static void print_json(const struct question *question)
{
    AUTO_JSON json_object *report = json_object_new_object();
    json_set_integer(report, "version", 1);
    for (enum part part = SUBJECT; part < PART_COUNT; part++)
        if (part != question->missing)
            json_set_text(report, part_names[part], label_of(question, part, question->ids[part]));
    json_object *list = json_add_array(report, "predictions");
    for (int i = 0; i < question->top; i++) {
        int id = question->best[i];
        json_object *entry = json_append(list, json_object_new_object());
        json_set_text(entry, part_names[question->missing],
                      label_of(question, question->missing, id));
        json_set_text(entry, "name", text_of(question, question->missing, id));
        json_set_real(entry, "score", question->scores[id]);
        json_set_real(entry, "probability", exp(question->scores[id] - question->log_sum));
        if (question->known.count)
            json_set_flag(entry, "known", is_known(question, id));
    }
    puts(json_line(report));
}

static int complete_triple(const struct complex_model *model, const char *const *given,
                           const struct answer_options *options, struct error *error)
{
    const struct model_labels *labels = &model->labels;
    const struct names_options *names = &options->names;
    AUTO(question_free) struct question question = {.top = options->top};
    if (answers_find_known(&question.known, options, labels, error) < 0 ||
        lookup_open(&question.entities, "entity", &labels->entities, names->entities, error) < 0 ||
        lookup_open(&question.relations, "relation", &labels->relations, names->relations, error) <
            0)
        return -1;
    question.skips_known = known_skips(&question.known, options->known);
    for (enum part part = SUBJECT; part < PART_COUNT; part++) {
        struct lookup *lookup = part == RELATION ? &question.relations : &question.entities;
        if (!given[part])
            question.missing = part;
        else if ((question.ids[part] = lookup_typed(lookup, given[part], error)) < 0)
            return -1;
    }
    if (solve(model, &question, error) < 0)
        return -1;
    (options->json ? print_json : print_for_people)(&question);
    fflush(stdout);
    if (question.skipped)
        log_line("known facts skipped: %d; --known mark shows them", question.skipped);
    return 0;
}

static int score_pairs(void *model, const struct pair *pairs, int count, float *scores,
                       struct error *error)
{
    return complex_score_pairs(model, pairs, count, scores, error);
}

int command_complex_predict(int argc, char **argv, struct error *error)
{
    struct answer_options answer = ANSWER_DEFAULTS;
    struct dataset_options data = {.split_seed = -1};
    struct compute_options compute = {0};
    const char *given[PART_COUNT] = {0};
    const struct option_spec specs[] = {
        OPTION_REQUIRED("model", "DIR", &answer.model, "what 'complex train' wrote"),
        OPTION_TEXT("subject", "LABEL", &given[SUBJECT],
                    "give two of these three, or their names,"),
        OPTION_TEXT("relation", "LABEL", &given[RELATION], "and the third is predicted;"),
        OPTION_TEXT("object", "LABEL", &given[OBJECT], "or give --queries"),
        ANSWER_OPTIONS(&answer),
        FACTS_OPTION(&data),
        COMPUTE_OPTIONS(&compute),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    if (!!given[SUBJECT] + !!given[RELATION] + !!given[OBJECT] != (answer.queries ? 0 : 2))
        return fail_usage(error,
                          "give two of --subject, --relation and --object, or else --queries");
    if (!answer.queries && (answer.out || answer.checkpoint.folder))
        return fail_usage(error, "--out and --checkpoint-dir go with --queries");
    AUTO_DEVICE struct device *device = compute_open(&compute, error);
    AUTO(complex_model_free) struct complex_model model = {0};
    AUTO(dataset_free) struct dataset facts = {0};
    if (!device || complex_model_load(&model, device, answer.model, error) < 0 ||
        answers_read_facts(&answer, &facts, data, model.settings, &model.labels, error) < 0)
        return -1;
    if (!answer.queries)
        return complete_triple(&model, given, &answer, error);
    return answers_by_one_branch(&answer, "complex", &model.labels, score_pairs, &model, error);
}
