/* The few shapes that the picture is made of. Places are in pixels from the top left. */
#ifndef EROS_FORECAST_SVG_H
#define EROS_FORECAST_SVG_H

#include <stdio.h>

#define SVG_WIDTH 880
#define SVG_MARGIN 16
/* At the picture's size of type, letters are seldom wider on average. */
#define SVG_LETTER_WIDTH 7.0

struct box {
    double x;
    double y;
    double width;
    double height;
};

/* `style` names classes of the picture's style sheet. Other text is anyone's, and is escaped. */
void svg_text(FILE *out, double x, double y, const char *style, const char *text);
/* `tip`, which may be NULL, shows under the pointer. */
void svg_box(FILE *out, struct box box, const char *style, const char *tip);

/* A row of keys, which wraps. */
struct legend {
    double x;
    double y;
};

void svg_key(FILE *out, struct legend *legend, const char *style, const char *text);

#endif
