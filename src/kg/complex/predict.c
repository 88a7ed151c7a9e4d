/* eros-kg complex predict: the missing part of one triple, or the relations for a file of pairs. */
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <utf8proc.h>

#include "kg/best.h"
#include "kg/complex/model.h"
#include "kg/compute.h"
#include "kg/memory.h"
#include "kg/pairs/answers.h"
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
    const struct vocabulary *labels[PART_COUNT];
    struct names entity_names, relation_names;
    float *scores; /* of every candidate for the missing part */
    double log_sum;
    int32_t *best;
    int top;
};

static void question_free(struct question *question)
{
    names_free(&question->entity_names);
    names_free(&question->relation_names);
    free(question->scores);
    free(question->best);
}

static const char *text_of(const struct question *question, enum part part, int id)
{
    return names_text(part == RELATION ? &question->relation_names : &question->entity_names, id);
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
    int count = question->labels[question->missing]->count;
    struct pair pair = {question->ids[SUBJECT], question->ids[OBJECT]};
    question->top = question->top < count ? question->top : count;
    if (!(question->scores = NEW(float, count, error)) ||
        !(question->best = NEW(int32_t, question->top, error)) ||
        (question->missing == RELATION
             ? complex_score_pairs(model, &pair, 1, question->scores, error)
             : score_entities(model, question, error)) < 0)
        return -1;
    best_scores(question->scores, count, question->best, question->top);
    double largest = question->scores[question->best[0]], sum = 0;
    for (int i = 0; i < count; i++)
        sum += exp(question->scores[i] - largest);
    question->log_sum = largest + log(sum);
    return isfinite(sum) ? 0 : fail(error, "the model gives scores that are not numbers");
}

/* Cuts long text between characters. */
static void print_text(const char *text)
{
    char shown[SHOWN_TEXT_BYTES + 4];
    if (!text)
        return;
    int length = (int)strnlen(text, SHOWN_TEXT_BYTES);
    while ((text[length] & 0xc0) == 0x80)
        length--;
    TEXT_PUT(shown, "%.*s%s", length, text, text[length] ? "..." : "");
    printf("  %s", text_printable(shown));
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

static void print_label(const struct question *question, enum part part, int id, int width)
{
    char label[1024];
    TEXT_PUT(label, "%s", question->labels[part]->labels[id]);
    text_printable(label);
    printf("%s%*s", label, text_of(question, part, id) ? MAX(width - width_of(label), 0) : 0, "");
}

static void print_for_people(const struct question *question)
{
    enum part missing = question->missing;
    for (enum part part = SUBJECT; part < PART_COUNT; part++) {
        if (part == missing)
            continue;
        printf("%-9s ", part_names[part]);
        print_label(question, part, question->ids[part], 0);
        print_text(text_of(question, part, question->ids[part]));
        putchar('\n');
    }
    int width = 0;
    for (int i = 0; i < question->top; i++)
        width = MAX(width, width_of(question->labels[missing]->labels[question->best[i]]));
    printf("\nrank    score  probability  %s\n", part_names[missing]);
    for (int i = 0; i < question->top; i++) {
        float score = question->scores[question->best[i]];
        printf("%4d %8.3f %12.4f  ", i + 1, score, exp(score - question->log_sum));
        print_label(question, missing, question->best[i], MIN(width, SHOWN_LABEL_WIDTH));
        print_text(text_of(question, missing, question->best[i]));
        putchar('\n');
    }
}

static void print_json(const struct question *question)
{
    AUTO_JSON json_object *report = json_object_new_object();
    json_set_integer(report, "version", 1);
    for (enum part part = SUBJECT; part < PART_COUNT; part++)
        if (part != question->missing)
            json_set_text(report, part_names[part],
                          question->labels[part]->labels[question->ids[part]]);
    json_object *list = json_add_array(report, "predictions");
    for (int i = 0; i < question->top; i++) {
        int id = question->best[i];
        json_object *entry = json_append(list, json_object_new_object());
        json_set_text(entry, part_names[question->missing],
                      question->labels[question->missing]->labels[id]);
        json_set_text(entry, "name", text_of(question, question->missing, id));
        json_set_real(entry, "score", question->scores[id]);
        json_set_real(entry, "probability", exp(question->scores[id] - question->log_sum));
    }
    puts(json_line(report));
}

/* Labels from files are in NFC. */
static int find_typed(const struct vocabulary *labels, const char *typed)
{
    AUTO_FREE char *label = (char *)utf8proc_NFC((const uint8_t *)typed);
    return label ? vocabulary_find(labels, label) : -1;
}

static int complete_triple(const struct complex_model *model, const char *const *given,
                           const struct answer_options *options, struct error *error)
{
    const struct vocabulary *entities = &model->labels.entities,
                            *relations = &model->labels.relations;
    AUTO(question_free)
    struct question question = {.labels = {entities, relations, entities}, .top = options->top};
    for (enum part part = SUBJECT; part < PART_COUNT; part++)
        if (!given[part])
            question.missing = part;
        else if ((question.ids[part] = find_typed(question.labels[part], given[part])) < 0)
            return fail(error, "the model does not know the %s '%s'; its %s lists the labels",
                        part_names[part], given[part],
                        part == RELATION ? "relations.txt" : "entities.txt");
    if (names_load(&question.entity_names, options->names.entities, entities, error) < 0 ||
        names_load(&question.relation_names, options->names.relations, relations, error) < 0 ||
        solve(model, &question, error) < 0)
        return -1;
    (options->json ? print_json : print_for_people)(&question);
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
    struct compute_options compute = {0};
    const char *given[PART_COUNT] = {0};
    const struct option_spec specs[] = {
        OPTION_REQUIRED("model", "DIR", &answer.model, "what 'complex train' wrote"),
        OPTION_TEXT("subject", "LABEL", &given[SUBJECT], "give two of these three,"),
        OPTION_TEXT("relation", "LABEL", &given[RELATION], "and the third is predicted;"),
        OPTION_TEXT("object", "LABEL", &given[OBJECT], "or give --queries"),
        ANSWER_OPTIONS(&answer),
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
    if (!device || complex_model_load(&model, device, answer.model, error) < 0)
        return -1;
    if (!answer.queries)
        return complete_triple(&model, given, &answer, error);
    return answers_by_one_branch(&answer, "complex", &model.labels, score_pairs, &model, error);
}
