#include "lib/forecast/picture.h"

#include "lib/base/text.h"
#include "lib/config/time_words.h"
#include "lib/forecast/caption.h"
#include "lib/forecast/svg.h"
#include "lib/forecast/timeline.h"
#include "lib/forecast/trace.h"

#define ABREAST 3
#define CELL_WIDTH 10.0
#define CELL_HEIGHT 15.0
#define DAY_NAME_WIDTH 32
#define WEEK_WIDTH 288
#define WEEK_HEIGHT 158

static const char style[] =
    "text{font-family:Helvetica,Arial,sans-serif;font-size:12px;fill:#1f2328}\n"
    ".heading{font-size:15px;font-weight:bold}.bold{font-weight:bold}.small{font-size:11px}\n"
    ".note{font-size:11px;fill:#57606a}.middle{text-anchor:middle}.end{text-anchor:end}\n"
    ".s0{fill:#eef1f4}.s1{fill:#c6e9cd}.s2{fill:#8fd19e}.s3{fill:#46a562}.s4{fill:#1a6b36}\n"
    ".now{fill:none;stroke:#e0202c;stroke-width:1.5}\n";

static struct box cell_of(double x, double y, int hour)
{
    int day = hour / 24;
    return (struct box){x + CELL_WIDTH * (hour % 24), y + CELL_HEIGHT * day, CELL_WIDTH - 1,
                        CELL_HEIGHT - 1};
}

static void draw_week(FILE *out, const json_object *week, int64_t now, double left, double top)
{
    char text[CAPTION_SIZE];
    double x = left + DAY_NAME_WIDTH;
    double y = top + 20;
    week_title(text, week);
    text[16] = '\0';
    svg_text(out, x, top + 12, "bold", text);
    svg_text(out, x + 24 * CELL_WIDTH, top + 12, "note end", week_clock(text, week, now));
    for (int day = 0; day < 7; day++)
        svg_text(out, left, y + CELL_HEIGHT * day + 11, "note", day_names[day]);
    for (int hour = 0; hour <= 24; hour += 6) {
        TEXT_PUT(text, "%d", hour);
        svg_text(out, x + CELL_WIDTH * hour, y + 7 * CELL_HEIGHT + 12, "note middle", text);
    }
    for (int hour = 0; hour < WEEK_HOURS; hour++) {
        TEXT_PUT(text, "s%d", week_shade(week, hour));
        svg_box(out, cell_of(x, y, hour), text, NULL);
    }
    svg_box(out, cell_of(x, y, hour_of_week(now, json_integer(week, "utc_offset"))), "now", NULL);
}

/* Those with too little history are left out. Returns how far down it has drawn. */
static double draw_weeks(FILE *out, const json_object *report, double top)
{
    const json_object *weeks = json_child(report, "weeks");
    int drawn = 0;
    double y = top;
    JSON_FOREACH (week, weeks) {
        if (!json_child(week, "chances"))
            continue;
        int row = drawn / ABREAST;
        y = top + 52 + WEEK_HEIGHT * row;
        draw_week(out, week, json_integer(report, "now"),
                  SVG_MARGIN + WEEK_WIDTH * (drawn++ % ABREAST), y);
    }
    if (drawn == 0)
        return top;
    svg_text(out, SVG_MARGIN, top + 40, "heading", "Chance of being on and free");
    struct legend legend = {SVG_MARGIN + DAY_NAME_WIDTH, y + WEEK_HEIGHT + 2};
    for (int shade = 0; shade < SHADES; shade++) {
        char name[4];
        TEXT_PUT(name, "s%d", shade);
        svg_key(out, &legend, name, shade_names[shade]);
    }
    svg_key(out, &legend, "now", "now");
    return legend.y;
}

char *picture_draw(const json_object *report)
{
    AUTO_FREE char *body = NULL;
    size_t size;
    FILE *out = open_memstream(&body, &size);
    if (!out)
        return NULL;
    double bottom = timeline_draw(out, json_child(report, "timeline"), SVG_MARGIN);
    int height = (int)draw_weeks(out, report, bottom) + SVG_MARGIN;
    if (fclose(out) != 0)
        return NULL;
    return text_format("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                       "viewBox=\"0 0 %d %d\">\n<style>\n%s%s</style>\n"
                       "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
                       SVG_WIDTH, height, SVG_WIDTH, height, style, timeline_style, body);
}
