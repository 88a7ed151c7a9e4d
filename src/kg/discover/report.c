#include "kg/discover/report.h"

#include <math.h>

#include "kg/out_file.h"
#include "kg/pairs/rows.h"
#include "kg/unicode.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
    NUMBER_COUNT = 5
};

typedef void report_writer(FILE *out, const struct report *report);

static const char *const number_names[NUMBER_COUNT] = {"chance", "pair_chance", "graph_score",
                                                       "text_score", "complex_score"};

/* Empty if there is none. A chance may be far below 0.0001. */
static const char *show_number(const struct hypothesis *hypothesis, int which, char text[64])
{
    const float numbers[NUMBER_COUNT] = {hypothesis->chance, hypothesis->pair_chance,
                                         hypothesis->graph_score, hypothesis->text_score,
                                         hypothesis->complex_score};
    if (!isfinite(numbers[which]))
        return "";
    text_put(text, 64, which <= 1 ? "%.4g" : "%.4f", numbers[which]);
    return text;
}

/* Such as: virus -[causes]-> fever <-[treats]- aspirin (31 of 80) */
static void write_path_cell(FILE *out, const struct report *report, int32_t subject,
                            const struct evidence_path *path)
{
    enum {
        MOST_BYTES = 200
    };
    char text[(2 * EVIDENCE_MOST_STEPS + 2) * (MOST_BYTES + 16)] = "";
    unicode_append_short(text, sizeof text, lookup_name(report->entities, subject), MOST_BYTES);
    for (const struct path_step *step = path->steps; step < path->steps + path->length; step++) {
        TEXT_APPEND(text, "%s", step->backward ? " <-[" : " -[");
        unicode_append_short(text, sizeof text, lookup_name(report->relations, step->relation),
                             MOST_BYTES);
        TEXT_APPEND(text, "%s", step->backward ? "]- " : "]-> ");
        unicode_append_short(text, sizeof text, lookup_name(report->entities, step->entity),
                             MOST_BYTES);
    }
    TEXT_APPEND(text, " (%d of %d)", path->related, path->pairs);
    rows_write_cell(out, text);
}

static const char *rung_of(const struct report *report, const struct hypothesis *hypothesis)
{
    return hypothesis->rung ? hypothesis->rung : report->rung;
}

static void write_row(FILE *out, const struct report *report, size_t index)
{
    const struct hypothesis *hypothesis = &report->hypotheses[index];
    char text[64];
    fprintf(out, "%zu", index + 1 - hypothesis->list_start);
    rows_write_label(out, report->entities, hypothesis->subject);
    rows_write_label(out, report->relations, hypothesis->relation);
    rows_write_label(out, report->entities, hypothesis->object);
    for (int i = 0; i < NUMBER_COUNT; i++)
        fprintf(out, "\t%s", show_number(hypothesis, i, text));
    fprintf(out, "\t%s\t%s", rung_of(report, hypothesis), hypothesis->known ? "yes" : "no");
    for (int i = 0; i < EVIDENCE_MOST_PATHS; i++)
        if (i < hypothesis->path_count)
            write_path_cell(out, report, hypothesis->subject, &hypothesis->paths[i]);
        else
            fputc('\t', out);
    fputc('\n', out);
}

static void write_tsv(FILE *out, const struct report *report)
{
    fputs("rank\tsubject\tsubject_name\trelation\trelation_name\tobject\tobject_name", out);
    for (int i = 0; i < NUMBER_COUNT; i++)
        fprintf(out, "\t%s", number_names[i]);
    fputs("\trung\tknown", out);
    for (int i = 1; i <= EVIDENCE_MOST_PATHS; i++)
        fprintf(out, "\tevidence_%d", i);
    fputc('\n', out);
    for (size_t i = 0; i < report->count; i++)
        write_row(out, report, i);
}

static void set_triple(json_object *object, const struct report *report, struct triple triple)
{
    rows_set_label(object, "subject", report->entities, triple.subject);
    rows_set_label(object, "relation", report->relations, triple.relation);
    rows_set_label(object, "object", report->entities, triple.object);
}

/* Each step is given as the fact that the graph holds. */
static json_object *describe_path(const struct report *report, int32_t from,
                                  const struct evidence_path *path)
{
    char weight[64];
    json_object *object = json_object_new_object();
    TEXT_PUT(weight, "%.4g", path->weight);
    rows_set_number(object, "weight", weight);
    json_set_integer(object, "pairs", path->pairs);
    json_set_integer(object, "related", path->related);
    json_object *steps = json_add_array(object, "steps");
    for (const struct path_step *step = path->steps; step < path->steps + path->length; step++) {
        json_object *entry = json_append(steps, json_object_new_object());
        if (step->backward)
            set_triple(entry, report, (struct triple){step->entity, step->relation, from, 0});
        else
            set_triple(entry, report, (struct triple){from, step->relation, step->entity, 0});
        json_set_flag(entry, "backward", step->backward);
        from = step->entity;
    }
    return object;
}

static void write_json(FILE *out, const struct report *report)
{
    for (size_t index = 0; index < report->count; index++) {
        const struct hypothesis *hypothesis = &report->hypotheses[index];
        AUTO_JSON json_object *line = json_object_new_object();
        char text[64];
        json_set_integer(line, "version", 1);
        json_set_integer(line, "rank", (int64_t)(index + 1 - hypothesis->list_start));
        set_triple(
            line, report,
            (struct triple){hypothesis->subject, hypothesis->relation, hypothesis->object, 0});
        for (int i = 0; i < NUMBER_COUNT; i++)
            rows_set_number(line, number_names[i], show_number(hypothesis, i, text));
        json_set_text(line, "rung", rung_of(report, hypothesis));
        json_set_flag(line, "known", hypothesis->known);
        json_object *evidence = json_add_array(line, "evidence");
        for (int i = 0; i < hypothesis->path_count; i++)
            json_append(evidence,
                        describe_path(report, hypothesis->subject, &hypothesis->paths[i]));
        fprintf(out, "%s\n", json_line(line));
    }
}

int report_prepare(const struct report_options *options, struct error *error)
{
    if (out_file_prepare("out", options->out, error) < 0 ||
        out_file_prepare("html", options->html, error) < 0)
        return -1;
    if (options->out && text_equal(options->out, options->html))
        return fail_usage(error, "--out and --html name the same file");
    return 0;
}

static int write_to(int fd, const char *name, const struct report *report, report_writer *writer,
                    struct error *error)
{
    int copy = dup(fd);
    AUTO_FCLOSE FILE *out = copy < 0 ? NULL : fdopen(copy, "w");
    if (out)
        writer(out, report);
    return out && fflush(out) == 0 && !ferror(out) ? 0 : fail_errno(error, "cannot write %s", name);
}

/* A NULL path is standard output. */
static int save(const struct report *report, report_writer *writer, const char *path,
                struct error *error)
{
    if (!path)
        return write_to(STDOUT_FILENO, "to standard output", report, writer, error);
    AUTO(draft_discard) struct draft draft = {0};
    if (draft_open(&draft, path, 0666, error) < 0 ||
        write_to(draft.fd, path, report, writer, error) < 0)
        return -1;
    return draft_commit(&draft, error);
}

int report_save(const struct report *report, const struct report_options *options,
                struct error *error)
{
    if (options->html && save(report, report_write_html, options->html, error) < 0)
        return -1;
    return save(report, options->json ? write_json : write_tsv, options->out, error);
}
