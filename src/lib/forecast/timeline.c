#include "lib/forecast/timeline.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/forecast/span.h"
#include "lib/forecast/svg.h"

#define NAME_LETTERS 14
#define LEFT (SVG_MARGIN + 84)
#define RIGHT (SVG_WIDTH - SVG_MARGIN)
#define ATTEMPT_HEIGHT 36
#define STATE_HEIGHT 14
#define LANE_HEIGHT 64
#define TICKS_MAX 9
#define COLOURS 6 /* of variants; the last is shared by the rest */

const char timeline_style[] =
    ".on{fill:#8fd19e}.off{fill:#d5d9de}.owner{fill:#f4cf7a}.woken{fill:#9fd8e6}.unfit{fill:#"
    "f0a3a3}.hours{fill:#faeccb}\n"
    ".v0{fill:#1f5fa8}.v1{fill:#b4530a}.v2{fill:#6f42a8}.v3{fill:#14756b}.v4{fill:#a3306b}"
    ".v5{fill:#57606a}\n.cut{fill:#e0202c}.rule{fill:#e6e9ec}.inside{fill:#fff}\n";

static const struct state {
    const char *name;
    const char *meaning;
} states[] = {{SPAN_ON, "on"},          {SPAN_OFF, "off"},     {SPAN_OWNER, "its owner's"},
              {SPAN_HOURS, "not lent"}, {SPAN_WOKEN, "woken"}, {SPAN_UNFIT, "unfit"}};

struct canvas {
    FILE *out;
    int64_t since;
    int64_t until;
    const char *variants[COLOURS];
    bool has_state[COUNT_OF(states)];
    bool has_cut;
};

static double x_of(const struct canvas *canvas, int64_t time)
{
    double share = (double)(time - canvas->since) / (double)(canvas->until - canvas->since);
    return LEFT + (RIGHT - LEFT) * fmin(fmax(share, 0), 1);
}

static struct box box_for(const struct canvas *canvas, int64_t since, int64_t until, double y,
                          double height)
{
    double x = x_of(canvas, since);
    return (struct box){x, y, fmax(x_of(canvas, until) - x, 1), height};
}

static void label_box(FILE *out, struct box box, double drop, const char *style, const char *text)
{
    if (SVG_LETTER_WIDTH * (double)strlen(text) + 6 <= box.width)
        svg_text(out, box.x + 5, box.y + drop, style, text);
}

/* A young history is not drawn in one corner. */
static int64_t first_time(const json_object *timeline)
{
    int64_t first = json_integer(timeline, "until") - 1;
    const json_object *lanes = json_child(timeline, "nodes");
    JSON_FOREACH (lane, lanes) {
        const json_object *span = json_at(json_child(lane, "spans"), 0);
        first = span ? MIN(first, json_integer(span, "since")) : first;
    }
    return MAX(first, MIN(json_integer(timeline, "since"), json_integer(timeline, "until") - 1));
}

static const char *tick_format(int step)
{
    if (step < 60)
        return "%H:%M:%S";
    if (step < 10800)
        return "%H:%M";
    return step < 86400 ? "%a %H:%M" : "%a %d %b";
}

static void draw_ticks(const struct canvas *canvas, double top, double bottom)
{
    static const int steps[] = {5,    10,    15,    30,    60,    120,    300,    600,     1800,
                                3600, 10800, 21600, 43200, 86400, 172800, 604800, 2419200, 4838400};
    const int *step = steps;
    while (step < steps + COUNT_OF(steps) - 1 &&
           (canvas->until - canvas->since) / *step >= TICKS_MAX)
        step++;
    const char *format = tick_format(*step);
    struct tm local;
    localtime_r(&(time_t){canvas->since}, &local);
    time_t wall = (canvas->since + local.tm_gmtoff) / *step * *step;
    /* Ticks stand at round times of the wall clock, also after it is put forward or back. */
    for (;; wall += *step) {
        gmtime_r(&wall, &local);
        local.tm_isdst = -1;
        time_t time = mktime(&local);
        if (time < 0 || time > canvas->until)
            break;
        char label[32];
        strftime(label, sizeof label, format, &local);
        double x = x_of(canvas, time);
        if (time >= canvas->since)
            svg_box(canvas->out, (struct box){x, top, 1, bottom - top}, "rule", NULL);
        if (time >= canvas->since && x < RIGHT - 2 * SVG_MARGIN)
            svg_text(canvas->out, x, bottom + 14, "note middle", label);
    }
}

static void draw_states(struct canvas *canvas, const json_object *spans, double y)
{
    JSON_FOREACH (entry, spans) {
        struct span span = span_from_json(entry);
        struct box box = box_for(canvas, span.since, span.until, y, STATE_HEIGHT);
        for (size_t i = 0; i < COUNT_OF(states); i++) {
            if (!text_equal(span.state, states[i].name))
                continue;
            canvas->has_state[i] = true;
            svg_box(canvas->out, box, states[i].name, NULL);
            label_box(canvas->out, box, 11, "small", states[i].meaning);
        }
    }
}

static void variant_style(char style[4], struct canvas *canvas, const char *variant)
{
    int colour = 0;
    while (colour < COLOURS - 1 && canvas->variants[colour] &&
           !text_equal(canvas->variants[colour], variant))
        colour++;
    canvas->variants[colour] = colour < COLOURS - 1 ? variant : "other variants";
    text_put(style, 4, "v%d", colour);
}

static void draw_attempt(struct canvas *canvas, const json_object *attempt, double y)
{
    int64_t ended = json_integer(attempt, "ended");
    struct box box = box_for(canvas, json_integer(attempt, "started"),
                             ended ? ended : canvas->until, y, ATTEMPT_HEIGHT);
    const char *variant = json_text(attempt, "variant");
    const char *outcome = json_text(attempt, "outcome");
    const char *reason = json_text(attempt, "reason");
    char style[4];
    char name[96];
    char tip[1024];
    variant_style(style, canvas, variant);
    TEXT_PUT(name, "job %lld: %s", (long long)json_integer(attempt, "job_id"), variant);
    TEXT_PUT(tip, "%s, attempt %lld, %s%s%s", name, (long long)json_integer(attempt, "attempt"),
             outcome, *reason ? ": " : "", reason);
    svg_box(canvas->out, box, style, tip);
    label_box(canvas->out, box, 15, "inside bold", name);
    label_box(canvas->out, box, 29, "inside small", *reason ? reason : outcome);
    if (text_equal(outcome, "interrupted")) {
        canvas->has_cut = true;
        double width = fmin(3, box.width / 2);
        svg_box(canvas->out, (struct box){box.x + box.width - width, y, width, box.height}, "cut",
                NULL);
    }
}

static void draw_lane(struct canvas *canvas, const json_object *lane, const json_object *attempts,
                      double y)
{
    char name[NAME_LETTERS];
    TEXT_PUT(name, "%s", json_text(lane, "name"));
    svg_text(canvas->out, SVG_MARGIN, y + 31, "bold", name);
    draw_states(canvas, json_child(lane, "spans"), y + ATTEMPT_HEIGHT + 2);
    JSON_FOREACH (attempt, attempts) {
        const json_object *nodes = json_child(attempt, "nodes");
        JSON_FOREACH (node, nodes)
            if (text_equal(json_object_get_string(node), json_text(lane, "name")))
                draw_attempt(canvas, attempt, y);
    }
}

static double draw_legend(const struct canvas *canvas, double y)
{
    struct legend legend = {LEFT, y};
    for (int colour = 0; colour < COLOURS && canvas->variants[colour]; colour++) {
        char style[4];
        TEXT_PUT(style, "v%d", colour);
        svg_key(canvas->out, &legend, style, canvas->variants[colour]);
    }
    if (canvas->has_cut)
        svg_key(canvas->out, &legend, "cut", "interrupted");
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (canvas->has_state[i])
            svg_key(canvas->out, &legend, states[i].name, states[i].meaning);
    return legend.y;
}

double timeline_draw(FILE *out, const json_object *timeline, double top)
{
    struct canvas canvas = {
        .out = out, .since = first_time(timeline), .until = json_integer(timeline, "until")};
    const json_object *lanes = json_child(timeline, "nodes");
    char until[64];
    struct tm local;
    tzset();
    strftime(until, sizeof until, "to %a %d %b %Y, %H:%M %Z",
             localtime_r(&(time_t){canvas.until}, &local));
    svg_text(out, SVG_MARGIN, top + 14, "heading", "Nodes and attempts");
    svg_text(out, RIGHT, top + 14, "note end", until);
    double y = top + 32;
    double bottom = y + LANE_HEIGHT * (double)json_count(lanes) - 6;
    draw_ticks(&canvas, y - 6, bottom);
    JSON_FOREACH (lane, lanes) {
        draw_lane(&canvas, lane, json_child(timeline, "attempts"), y);
        y += LANE_HEIGHT;
    }
    return draw_legend(&canvas, bottom + 38);
}
