/*
 * Names are HTML, so that the browser wraps them in any script, and the arrows between them are
 * SVG, which prints without backgrounds. Users' text reaches the page only through write_text().
 */
#include <math.h>
#include <string.h>

#include "kg/discover/report.h"
#include "kg/unicode.h"
#include "lib/base/text.h"

enum {
    MOST_SHOWN = 5000,
    /* Longer names are cut, and are whole in their tooltips. */
    HEADING_BYTES = 240,
    DRAWING_BYTES = 90
};

static const char *const head[] = {
    "<!DOCTYPE html>",
    "<html lang=\"en\">",
    "<head>",
    "<meta charset=\"utf-8\">",
    ("<meta http-equiv=\"Content-Security-Policy\" "
     "content=\"default-src 'none'; style-src 'unsafe-inline'\">"),
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">",
    "<style>",
    ":root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1b2028;",
    "  --faint: #57606d; --rule: #d5dae1; --accent: #1859b5; --tint: #e9f1fc }",
    "@media screen and (prefers-color-scheme: dark) {",
    "  :root { --page: #13161b; --card: #1c2027; --text: #e5e9ef;",
    "    --faint: #a1abb9; --rule: #39414d; --accent: #86b7fa; --tint: #202f45 } }",
    "* { box-sizing: border-box; margin: 0; padding: 0 }",
    "body { max-width: 68rem; margin: auto; padding: 2rem 1rem; background: var(--page);",
    "  color: var(--text); font: 1rem/1.4 system-ui, sans-serif;",
    "  overflow-wrap: anywhere; word-break: keep-all }",
    "h1 { font-size: 1.6rem; margin-bottom: .5rem }",
    "body > p { color: var(--faint); max-width: 52rem; margin-bottom: .4rem }",
    "article { margin-top: 1rem; padding: .9rem 1.1rem; background: var(--card);",
    "  border: 1px solid var(--rule); border-radius: .5rem; break-inside: avoid }",
    "header { display: flex; gap: .8rem; align-items: baseline; margin-bottom: .75rem }",
    "h2 { flex: 1; font-size: 1.1rem; font-weight: 600 }",
    "h2 .relation { color: var(--accent); font-weight: 400; margin: 0 .3em }",
    "small { color: var(--faint); font-size: .75rem; font-weight: 400 }",
    ".rank, .chance, .known, .pair { flex: none; white-space: nowrap }",
    ".rank { color: var(--faint) }",
    ".chance { width: 7.4rem; text-align: right }",
    ".chance b { font-size: 1.1rem }",
    ".known { padding: 0 .5em; border: 1px solid; border-radius: 1em; font-size: .8rem }",
    "svg { display: block; width: 100%; overflow: visible; fill: currentColor }",
    ".chance svg { height: 4px; color: var(--accent) }",
    ".track { fill: var(--rule) }",
    "figure { display: grid; grid-template-columns: 15% 1fr 15% 8rem; gap: .5rem 0;",
    "  align-items: center; font-size: .85rem; text-align: center }",
    ".entity { padding: .25rem .5rem; border: 1px solid var(--faint); border-radius: .5rem }",
    ".path .entity { min-width: 15%; max-width: 30% }",
    ".path:has(.entity ~ .entity) .entity { max-width: 21% }",
    ".end { grid-row: 1 / span var(--paths); align-self: stretch; display: grid;",
    "  align-content: center; border-color: var(--accent); background: var(--tint) }",
    ".end:first-child { grid-column: 1 }",
    ".end:last-child { grid-column: 3 }",
    ".path { grid-column: 2; display: flex; align-items: center }",
    ".count { grid-column: 4; text-align: right; color: var(--faint) }",
    ".none { color: var(--faint); font-size: .85rem }",
    ".step { flex: 1; display: grid; grid-template-rows: 1fr auto 1fr; margin: 0 .2rem;",
    "  color: var(--faint); font-size: .8rem; line-height: 1.15 }",
    ".step .relation { align-self: end; padding: 0 .4rem }",
    ".step > svg { height: 10px }",
    "footer { margin-top: 1rem }",
    "line { stroke: currentColor; stroke-width: 1.3 }",
    "@media screen and (max-width: 50rem) {",
    "  .evidence { overflow-x: auto }",
    "  figure { min-width: 44rem }",
    "  header { flex-wrap: wrap; row-gap: .2rem }",
    "  h2 { flex-basis: 80% } }",
    "@media print {",
    "  :root { color-scheme: light; --page: #fff; font-size: 9pt }",
    "  body { max-width: none; padding: 0 } }",
    "</style>",
};

static void write_character(FILE *out, char character)
{
    if (strchr("&<>\"'", character))
        fprintf(out, "&#%d;", character);
    else if ((unsigned char)character < ' ' || character == 0x7f)
        fputc('?', out);
    else
        fputc(character, out);
}

static void write_text(FILE *out, const char *text)
{
    for (; *text; text++)
        write_character(out, *text);
}

/* <bdi> keeps a name that is written from the right from turning its neighbours round. */
static void write_name(FILE *out, const char *class, const struct lookup *lookup, int id,
                       int most_bytes)
{
    char shown[HEADING_BYTES + sizeof "..."] = "";
    unicode_append_short(shown, sizeof shown, lookup_name(lookup, id), most_bytes);
    fprintf(out, "<bdi class=\"%s\" title=\"", class);
    write_text(out, lookup_name(lookup, id));
    if (!text_equal(lookup_name(lookup, id), lookup_label(lookup, id))) {
        fputs("&#10;Label: ", out);
        write_text(out, lookup_label(lookup, id));
    }
    fputs("\">", out);
    for (const char *at = shown; *at; at++) {
        write_character(out, *at);
        if (*at == '_' || *at == '/')
            fputs("<wbr>", out);
    }
    fputs("</bdi>", out);
}

static void write_percent(FILE *out, double chance)
{
    if (chance >= 0.995)
        fputs("&gt;99%", out);
    else if (chance < 0.0001)
        fputs("&lt;0.01%", out);
    else
        fprintf(out, "%.2g%%", 100 * chance);
}

static void write_chances(FILE *out, const struct hypothesis *hypothesis)
{
    if (isfinite(hypothesis->pair_chance)) {
        fputs("<small class=\"pair\">any relation ", out);
        write_percent(out, hypothesis->pair_chance);
        fputs("</small>", out);
    }
    fputs("<div class=\"chance\"><small>chance</small> <b>", out);
    write_percent(out, hypothesis->chance);
    fprintf(out,
            "</b><svg aria-hidden=\"true\"><rect class=\"track\" width=\"100%%\" height=\"4\"/>"
            "<rect width=\"%.1f%%\" height=\"4\"/></svg></div>",
            100.0 * hypothesis->chance);
}

static void write_step(FILE *out, const struct report *report, const struct path_step *step)
{
    fputs("<div class=\"step\">", out);
    write_name(out, "relation", report->relations, step->relation, DRAWING_BYTES);
    fprintf(
        out,
        "<svg role=\"img\" aria-label=\"%s\"><line x2=\"100%%\" y1=\"5\" y2=\"5\"/>%s</svg></div>",
        step->backward ? "from" : "to",
        step->backward ? "<path d=\"M-1 5l9-4.5v9z\"/>"
                       : "<svg x=\"100%\"><path d=\"M1 5l-9-4.5v9z\"/></svg>");
}

static void write_path(FILE *out, const struct report *report, const struct evidence_path *path)
{
    fputs("<div class=\"path\">", out);
    for (int i = 0; i < path->length; i++) {
        write_step(out, report, &path->steps[i]);
        if (i < path->length - 1)
            write_name(out, "entity", report->entities, path->steps[i].entity, DRAWING_BYTES);
    }
    if (path->pairs)
        fprintf(out, "</div><div class=\"count\">%d of %d %s</div>\n", path->related, path->pairs,
                path->pairs == 1 ? "pair" : "pairs");
    else
        fputs("</div><div class=\"count\">no other pair</div>\n", out);
}

static void write_end(FILE *out, const struct report *report, int32_t entity)
{
    fputs("<div class=\"entity end\">", out);
    write_name(out, "name", report->entities, entity, DRAWING_BYTES);
    fputs("</div>\n", out);
}

/* The subject and the object are drawn once, and the paths run between them. */
static void write_evidence(FILE *out, const struct report *report,
                           const struct hypothesis *hypothesis)
{
    if (hypothesis->path_count == 0) {
        fprintf(out, "<p class=\"none\">No path of up to %d steps was found between the two.</p>\n",
                EVIDENCE_MOST_STEPS);
        return;
    }
    fprintf(out, "<div class=\"evidence\"><figure style=\"--paths: %d\">\n",
            hypothesis->path_count);
    write_end(out, report, hypothesis->subject);
    for (int i = 0; i < hypothesis->path_count; i++)
        write_path(out, report, &hypothesis->paths[i]);
    write_end(out, report, hypothesis->object);
    fputs("</figure></div>\n", out);
}

static void write_hypothesis(FILE *out, const struct report *report, size_t index)
{
    const struct hypothesis *hypothesis = &report->hypotheses[index];
    fprintf(out, "<article>\n<header><span class=\"rank\">%zu</span><h2>",
            index + 1 - hypothesis->list_start);
    write_name(out, "subject", report->entities, hypothesis->subject, HEADING_BYTES);
    fputc(' ', out);
    write_name(out, "relation", report->relations, hypothesis->relation, HEADING_BYTES);
    fputc(' ', out);
    write_name(out, "object", report->entities, hypothesis->object, HEADING_BYTES);
    fputs("</h2>", out);
    if (hypothesis->known)
        fputs("<span class=\"known\">already in the graph</span>", out);
    if (isfinite(hypothesis->chance))
        write_chances(out, hypothesis);
    fputs("</header>\n", out);
    write_evidence(out, report, hypothesis);
    fputs("</article>\n", out);
}

static void write_element(FILE *out, const char *tag, const char *text)
{
    fprintf(out, "<%s>", tag);
    write_text(out, text);
    fprintf(out, "</%s>\n", tag);
}

/* A job that went down the ladder has rows of more than one rung. */
static void write_footer(FILE *out, const struct report *report)
{
    static const char *const rungs[][2] = {{"split", "the graph and text branches on two nodes"},
                                           {"text", "the graph and text branches"},
                                           {"graph", "the graph branch"},
                                           {"complex", "ComplEx"}};
    const char *before = ", with ";
    fputs("<footer><small>Made by eros-kg discover", out);
    for (size_t rung = 0; rung < COUNT_OF(rungs); rung++)
        for (size_t i = 0; i < report->count; i++) {
            const char *name = report->hypotheses[i].rung;
            if (text_equal(name ? name : report->rung, rungs[rung][0])) {
                fprintf(out, "%s%s", before, rungs[rung][1]);
                before = ", and in part with ";
                break;
            }
        }
    fputs(".</small></footer>\n", out);
}

void report_write_html(FILE *out, const struct report *report)
{
    for (size_t i = 0; i < COUNT_OF(head); i++)
        fprintf(out, "%s\n", head[i]);
    write_element(out, "title", report->title);
    fputs("</head>\n<body>\n", out);
    write_element(out, "h1", report->title);
    if (report->chance)
        write_element(out, "p", report->chance);
    if (report->count == 0)
        fputs("<p>None was found.</p>\n", out);
    else
        fputs("<p>Under each hypothesis are the paths in the graph that support it most. Beside a "
              "path stands how many other pairs that are joined in the same way, in a sample, have "
              "the hypothesis&#39;s relation. A path through a busy entity counts for less.</p>\n",
              out);
    if (report->count > MOST_SHOWN)
        fprintf(out, "<p>These are the first %d hypotheses. The table has all %zu.</p>\n",
                MOST_SHOWN, report->count);
    for (size_t i = 0; i < report->count && i < MOST_SHOWN; i++)
        write_hypothesis(out, report, i);
    write_footer(out, report);
    fputs("</body>\n</html>\n", out);
}
