#include "kg/pairs/rows.h"

#include <csv.h>
#include <string.h>

#include "lib/base/text.h"

enum {
    SCORE_COUNT = 4
};

static const char *const score_names[SCORE_COUNT] = {"score", "graph_score", "text_score",
                                                     "complex_score"};

/* Empty if the branch took no part. */
static const char *show_score(const struct ranked_query *query, int which, int relation,
                              char text[64])
{
    const float *rows[SCORE_COUNT] = {query->scores.score, query->scores.graph, query->scores.text,
                                      query->scores.complex};
    if (!rows[which])
        return "";
    text_put(text, 64, "%.4f", rows[which][relation]);
    return text;
}

void rows_write_heading(FILE *out)
{
    fputs("query\tsubject\tsubject_name\tobject\tobject_name\trank\trelation\trelation_name", out);
    for (int i = 0; i < SCORE_COUNT; i++)
        fprintf(out, "\t%s", score_names[i]);
    fputs("\trung\n", out);
}

/* An apostrophe keeps a spreadsheet from running a cell as a formula. */
static void write_cell(FILE *out, const char *text)
{
    fputc('\t', out);
    if (text[0] && strchr("=+-@", text[0]))
        fprintf(out, "'%s", text);
    else if (text[0] == '"')
        csv_fwrite(out, text, strlen(text));
    else
        fputs(text, out);
}

static const char *name_or_label(const struct vocabulary *labels, const struct names *names, int id)
{
    return names_text(names, id) ? names_text(names, id) : labels->labels[id];
}

static void write_label(FILE *out, const struct vocabulary *labels, const struct names *names,
                        int id)
{
    write_cell(out, labels->labels[id]);
    write_cell(out, name_or_label(labels, names, id));
}

void rows_write_tsv(FILE *out, const struct row_labels *labels, const struct ranked_query *query)
{
    for (int rank = 0; rank < query->count; rank++) {
        char text[64];
        fprintf(out, "%zu", query->number);
        write_label(out, labels->entities, &labels->entity_names, query->pair.subject);
        write_label(out, labels->entities, &labels->entity_names, query->pair.object);
        fprintf(out, "\t%d", rank + 1);
        write_label(out, labels->relations, &labels->relation_names, query->relations[rank]);
        for (int i = 0; i < SCORE_COUNT; i++)
            fprintf(out, "\t%s", show_score(query, i, query->relations[rank], text));
        fprintf(out, "\t%s\n", labels->rung);
    }
}

static void set_label(json_object *object, const char *key, const struct vocabulary *labels,
                      const struct names *names, int id)
{
    char name_key[32];
    TEXT_PUT(name_key, "%s_name", key);
    json_set_text(object, key, labels->labels[id]);
    json_set_text(object, name_key, name_or_label(labels, names, id));
}

void rows_write_json(FILE *out, const struct row_labels *labels, const struct ranked_query *query)
{
    AUTO_JSON json_object *line = json_object_new_object();
    json_set_integer(line, "version", 1);
    json_set_integer(line, "query", (int64_t)query->number);
    set_label(line, "subject", labels->entities, &labels->entity_names, query->pair.subject);
    set_label(line, "object", labels->entities, &labels->entity_names, query->pair.object);
    json_set_text(line, "rung", labels->rung);
    json_object *list = json_add_array(line, "hypotheses");
    for (int rank = 0; rank < query->count; rank++) {
        int relation = query->relations[rank];
        json_object *entry = json_append(list, json_object_new_object());
        set_label(entry, "relation", labels->relations, &labels->relation_names, relation);
        for (int i = 0; i < SCORE_COUNT; i++) {
            char buffer[64];
            const char *text = show_score(query, i, relation, buffer);
            if (text[0])
                json_set(entry, score_names[i], json_object_new_double_s(strtod(text, NULL), text));
        }
    }
    fprintf(out, "%s\n", json_line(line));
}
