#include "kg/pairs/rows.h"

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
    fputs("\trung\tknown\n", out);
}

/* Control characters would command a terminal or end the row. They are shown as in the log. */
static void write_printable(FILE *out, const char *text, bool doubles_quotes)
{
    for (size_t hidden = 0; *text; text++) {
        if (!hidden)
            hidden = text_control_size(text);
        fputc(hidden ? '?' : *text, out);
        if (hidden)
            hidden--;
        else if (doubles_quotes && *text == '"')
            fputc('"', out);
    }
}

/* An apostrophe keeps a spreadsheet from running a cell as a formula. */
void rows_write_cell(FILE *out, const char *text)
{
    bool is_quoted = text[0] == '"';
    fputc('\t', out);
    if (is_quoted)
        fputc('"', out);
    else if (text[0] && strchr("=+-@", text[0]))
        fputc('\'', out);
    write_printable(out, text, is_quoted);
    if (is_quoted)
        fputc('"', out);
}

void rows_write_label(FILE *out, const struct lookup *lookup, int id)
{
    rows_write_cell(out, lookup_label(lookup, id));
    rows_write_cell(out, lookup_name(lookup, id));
}

static bool is_known(const struct row_labels *labels, struct pair pair, int relation)
{
    return known_has(&labels->known, pair.subject, relation, pair.object);
}

void rows_write_tsv(FILE *out, const struct row_labels *labels, const struct ranked_query *query)
{
    for (int rank = 0; rank < query->count; rank++) {
        int relation = query->relations[rank];
        char text[64];
        fprintf(out, "%zu", query->number);
        rows_write_label(out, &labels->entities, query->pair.subject);
        rows_write_label(out, &labels->entities, query->pair.object);
        fprintf(out, "\t%d", rank + 1);
        rows_write_label(out, &labels->relations, relation);
        for (int i = 0; i < SCORE_COUNT; i++)
            fprintf(out, "\t%s", show_score(query, i, relation, text));
        fprintf(out, "\t%s\t", labels->rung);
        if (labels->known.count)
            fputs(is_known(labels, query->pair, relation) ? "yes" : "no", out);
        fputc('\n', out);
    }
}

void rows_set_label(json_object *object, const char *key, const struct lookup *lookup, int id)
{
    char name_key[32];
    TEXT_PUT(name_key, "%s_name", key);
    json_set_text(object, key, lookup_label(lookup, id));
    json_set_text(object, name_key, lookup_name(lookup, id));
}

void rows_set_number(json_object *object, const char *key, const char *text)
{
    if (text[0])
        json_set(object, key, json_object_new_double_s(strtod(text, NULL), text));
}

void rows_write_json(FILE *out, const struct row_labels *labels, const struct ranked_query *query)
{
    AUTO_JSON json_object *line = json_object_new_object();
    json_set_integer(line, "version", 1);
    json_set_integer(line, "query", (int64_t)query->number);
    rows_set_label(line, "subject", &labels->entities, query->pair.subject);
    rows_set_label(line, "object", &labels->entities, query->pair.object);
    json_set_text(line, "rung", labels->rung);
    json_object *list = json_add_array(line, "hypotheses");
    for (int rank = 0; rank < query->count; rank++) {
        int relation = query->relations[rank];
        char text[64];
        json_object *entry = json_append(list, json_object_new_object());
        rows_set_label(entry, "relation", &labels->relations, relation);
        for (int i = 0; i < SCORE_COUNT; i++)
            rows_set_number(entry, score_names[i], show_score(query, i, relation, text));
        if (labels->known.count)
            json_set_flag(entry, "known", is_known(labels, query->pair, relation));
    }
    fprintf(out, "%s\n", json_line(line));
}
