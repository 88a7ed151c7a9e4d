#include "kg/lines.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "kg/unicode.h"
#include "lib/base/text.h"

/* Real tables shrink about tenfold. */
enum {
    MOST_EXPANSION = 200,
    SMALL_FILE_BYTES = 16 << 20 /* may have shrunk by any factor */
};

struct lines {
    const char *path; /* the caller keeps it */
    gzFile file;
    bool ended, previewing;
    size_t next, size;
    long number;
    char *composed;
    char buffer[2 * LINES_MAX_BYTES + 1];
};

static int refill(struct lines *lines, struct error *error)
{
    lines->size -= lines->next;
    memmove(lines->buffer, lines->buffer + lines->next, lines->size);
    lines->next = 0;
    size_t room = sizeof lines->buffer - 1 - lines->size;
    int code, got = gzread(lines->file, lines->buffer + lines->size, room);
    const char *problem = gzerror(lines->file, &code);
    if (got < 0 || code != Z_OK)
        return fail(error, "cannot read %s", problem); /* zlib puts the path first */
    z_off_t packed = gzoffset(lines->file), unpacked = gztell(lines->file); /* -1 for a pipe */
    if (packed > 0 && unpacked > SMALL_FILE_BYTES && unpacked / MOST_EXPANSION > packed)
        return fail(error, "%s unpacks to more than the limit of %d times its size; gunzip it",
                    lines->path, MOST_EXPANSION);
    lines->ended = (size_t)got < room;
    lines->size += got;
    lines->buffer[lines->size] = '\0';
    return 0;
}

struct lines *lines_open(const char *path, struct error *error)
{
    struct lines *lines = calloc(1, sizeof *lines);
    if (lines && (lines->file = gzopen(path, "rbe"))) {
        lines->path = path;
        if (refill(lines, error) == 0)
            return lines;
    } else {
        error_set_errno(error, "cannot read %s", path);
    }
    lines_close(lines);
    return NULL;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    if (lines->file)
        gzclose(lines->file);
    free(lines->composed);
    free(lines);
}

void lines_preview(struct lines *lines)
{
    lines_restart(lines);
    lines->previewing = true;
}

void lines_restart(struct lines *lines)
{
    lines->next = 0;
    lines->number = 0;
    lines->previewing = false;
}

static int check_length(const struct line *line, struct error *error)
{
    if (line->length > LINES_MAX_BYTES)
        return fail(error, "the line is longer than the limit of %d bytes", LINES_MAX_BYTES);
    return 0;
}

/*
 * Macs store an accent apart from its letter, and others do not. A byte-order mark may start any
 * line, since files are joined with cat.
 */
static int compose(struct lines *lines, struct line *line, struct error *error)
{
    int high_bits = 0;
    for (size_t i = 0; i < line->length; i++)
        high_bits |= line->text[i] & 0x80;
    if (!high_bits)
        return 0;
    free(lines->composed);
    if (!(lines->composed = unicode_normalise(line->text, line->length, UTF8PROC_COMPOSE, error)))
        return -1;
    line->text = text_after_mark(lines->composed);
    line->length = strlen(line->text);
    return check_length(line, error); /* a few characters grow */
}

static size_t line_break_size(const char *end)
{
    if (end[0] == '\r' && end[1] == '\n')
        return 2;
    return end[0] ? 1 : 0;
}

int lines_next(struct lines *lines, struct line *line, struct error *error)
{
    if (!lines->ended && lines->size - lines->next < LINES_MAX_BYTES + 2) {
        if (lines->previewing)
            return 0;
        if (refill(lines, error) < 0)
            return -1;
    }
    if (lines->next == lines->size)
        return 0;
    const char *text = lines->buffer + lines->next;
    *line = (struct line){text, strcspn(text, "\r\n"), ++lines->number};
    const char *end = text + line->length;
    bool has_nul = !*end && end < lines->buffer + lines->size;
    if (check_length(line, error) < 0 ||
        (has_nul ? unicode_check(end, 1, error) : compose(lines, line, error)) < 0)
        return fail_in(error, "%s:%ld", lines->path, line->number);
    lines->next += end - text + line_break_size(end);
    return 1;
}
