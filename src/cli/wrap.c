#include "cli/wrap.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <wchar.h>

#include "lib/base/cleanup.h"
#include "lib/base/units.h"

#define ELLIPSIS "..."
#define UNLIMITED (INT_MAX / 2)

static bool pipes_are_unlimited;

void screen_unlimit_pipes(void)
{
    pipes_are_unlimited = true;
}

static int screen_size(int measured, const char *variable, int size)
{
    if (pipes_are_unlimited && !isatty(STDOUT_FILENO))
        size = UNLIMITED;
    const char *given = getenv(variable);
    if (measured == 0 && given)
        parse_count(given, 1, USHRT_MAX, &size);
    return measured ? measured : size;
}

static struct winsize terminal(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size;
}

int screen_columns(void)
{
    return screen_size(terminal().ws_col, "COLUMNS", 80);
}

int screen_lines(void)
{
    return screen_size(terminal().ws_row, "LINES", 24);
}

bool screen_is_unlimited(void)
{
    return screen_lines() == UNLIMITED;
}

struct glyph {
    size_t bytes;
    int columns;
    bool printable;
};

static struct glyph glyph_at(const char *text)
{
    wchar_t character;
    size_t most = strnlen(text, MB_LEN_MAX);
    size_t bytes = mbrtowc(&character, text, most, &(mbstate_t){0});
    if (bytes > most)
        return (struct glyph){.bytes = 1, .columns = 1};
    int columns = wcwidth(character);
    return (struct glyph){bytes, columns < 0 ? 1 : columns, columns >= 0};
}

int text_columns(const char *text)
{
    int columns = 0;
    for (; *text; text += glyph_at(text).bytes)
        columns += glyph_at(text).columns;
    return columns;
}

/* The end of the longest start of the text that fits, which is at least one character. */
static const char *fitting_end(const char *text, int columns)
{
    const char *end = text;
    while (*end && ((columns -= glyph_at(end).columns) >= 0 || end == text))
        end += glyph_at(end).bytes;
    return end;
}

/* Backs up to a space or else, as in a list of nodes, to a comma. */
static const char *word_end(const char *text, const char *end)
{
    if (!*end)
        return end;
    const char *space = memrchr(text + 1, ' ', (size_t)(end - text));
    if (space)
        return space;
    const char *comma = memrchr(text, ',', (size_t)(end - text));
    return comma ? comma + 1 : end;
}

static void write_line(FILE *out, const char *text, const char *end)
{
    for (struct glyph glyph; text < end; text += glyph.bytes) {
        glyph = glyph_at(text);
        fwrite(glyph.printable ? text : "?", 1, glyph.printable ? glyph.bytes : 1, out);
    }
}

char *text_wrap(const char *text, int columns, int lines)
{
    char *wrapped = NULL;
    size_t size;
    FILE *out = open_memstream(&wrapped, &size);
    for (int line = 1; out && *text; line++) {
        const char *end = fitting_end(text, columns);
        if (*end && line == lines) {
            write_line(out, text, fitting_end(text, columns - (int)strlen(ELLIPSIS)));
            fputs(ELLIPSIS, out);
            break;
        }
        end = word_end(text, end);
        write_line(out, text, end);
        text = end + strspn(end, " ");
        fputs(*text ? "\n" : "", out);
    }
    release_stream(&out);
    return wrapped;
}

void print_wrapped(int indent, const char *text)
{
    AUTO_FREE char *wrapped = text_wrap(text, MAX(screen_columns() - indent, 1), INT_MAX);
    for (char *rest = wrapped, *line; (line = strsep(&rest, "\n"));)
        printf("%*s%s\n", indent, "", line);
}
