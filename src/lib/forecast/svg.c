#include "lib/forecast/svg.h"

#include <string.h>

#define KEY_SIZE 11

/* A byte that XML forbids, or that is not UTF-8, would make the whole file unreadable. */
static void put_escaped(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at == '<' || *at == '>' || *at == '&')
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at < ' ' || *at > '~' ? '?' : *at, out);
}

void svg_text(FILE *out, double x, double y, const char *style, const char *text)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">", x, y, style);
    put_escaped(out, text);
    fputs("</text>\n", out);
}

void svg_box(FILE *out, struct box box, const char *style, const char *tip)
{
    fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" class=\"%s\"", box.x,
            box.y, box.width, box.height, style);
    if (!tip) {
        fputs("/>\n", out);
        return;
    }
    fputs("><title>", out);
    put_escaped(out, tip);
    fputs("</title></rect>\n", out);
}

void svg_key(FILE *out, struct legend *legend, const char *style, const char *text)
{
    double width = 2.5 * KEY_SIZE + SVG_LETTER_WIDTH * (double)strlen(text);
    if (legend->x + width > SVG_WIDTH - SVG_MARGIN)
        *legend = (struct legend){SVG_MARGIN, legend->y + 1.8 * KEY_SIZE};
    svg_box(out, (struct box){legend->x, legend->y - KEY_SIZE + 1, KEY_SIZE, KEY_SIZE}, style,
            NULL);
    svg_text(out, legend->x + 1.5 * KEY_SIZE, legend->y, "note", text);
    legend->x += width;
}
