#include "kg/ntriples.h"

#include <ctype.h>
#include <string.h>

#include "kg/memory.h"
#include "kg/unicode.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

struct range {
    int32_t first, last;
};

/* The grammar's PN_CHARS_U with the digits, and what PN_CHARS adds to those. */
static const struct range name_starts[] = {
    {'0', '9'},       {'A', 'Z'},       {'_', '_'},       {'a', 'z'},
    {0xC0, 0xD6},     {0xD8, 0xF6},     {0xF8, 0x2FF},    {0x370, 0x37D},
    {0x37F, 0x1FFF},  {0x200C, 0x200D}, {0x2070, 0x218F}, {0x2C00, 0x2FEF},
    {0x3001, 0xD7FF}, {0xF900, 0xFDCF}, {0xFDF0, 0xFFFD}, {0x10000, 0xEFFFF}};
static const struct range name_continuations[] = {
    {'-', '-'}, {0xB7, 0xB7}, {0x300, 0x36F}, {0x203F, 0x2040}};

void statement_free(struct statement *statement)
{
    free(statement->subject);
    free(statement->predicate);
    free(statement->object);
}

static bool in_ranges(int32_t code, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return true;
    return false;
}

static bool ends_line(char character)
{
    return character == '\0' || character == '\r' || character == '\n';
}

static void skip_spaces(const char **at)
{
    *at += strspn(*at, " \t");
}

static bool only_comment_left(const char **at)
{
    skip_spaces(at);
    return **at == '#' || ends_line(**at);
}

/* Reads \uXXXX or \UXXXXXXXX. Returns the number, or -1. */
static int64_t read_escape(const char **at, struct error *error)
{
    char form = (*at)[1], digits[9] = "";
    size_t count = form == 'u' ? 4 : 8;
    if (form != 'u' && form != 'U')
        return fail(error, "a backslash begins no known escape");
    for (size_t i = 0; i < count; i++)
        if (!isxdigit((unsigned char)(digits[i] = (*at)[2 + i])))
            return fail(error, "\\%c needs %zu hexadecimal digits", form, count);
    *at += 2 + count;
    return strtoll(digits, NULL, 16);
}

static bool fits_iri(int64_t code)
{
    if (code < 0x80)
        return code > ' ' && !strchr("<>\"{}|^`\\", (int)code);
    return code <= INT32_MAX && utf8proc_codepoint_valid((int32_t)code);
}

/* As a label must be: composed, and without a space of any kind at its end. */
static int finish_label(char **label, struct error *error)
{
    AUTO_FREE char *decoded = *label;
    const char *text = decoded;
    size_t length = unicode_trim(&text, strlen(text));
    *label = unicode_normalise(text, length, UTF8PROC_COMPOSE, error);
    return *label ? 0 : -1;
}

static int read_iri(const char **at, char **label, struct error *error)
{
    const char *text = *at + 1, *end = text + strcspn(text, ">\r\n");
    if (*end != '>')
        return fail(error, "an IRI has no closing '>'");
    char *to = *label = NEW(char, end - text + 1, error); /* an escape outsizes its character */
    if (!to)
        return -1;
    bool is_ascii = true;
    while (text < end) {
        bool escaped = *text == '\\';
        int64_t code = escaped ? read_escape(&text, error) : (unsigned char)*text++;
        if (code < 0)
            return -1;
        if (!fits_iri(code))
            return fail(error, "an IRI may not hold U+%04llX", (long long)code);
        if (escaped)
            to += utf8proc_encode_char((int32_t)code, (uint8_t *)to);
        else
            *to++ = (char)code;
        is_ascii &= code < 0x80;
    }
    *at = end + 1;
    if (!strspn(*label, LETTERS) || (*label)[strspn(*label, LETTERS DIGITS "+-.")] != ':')
        return fail(error, "an IRI must begin with a scheme, such as http:");
    return is_ascii ? 0 : finish_label(label, error);
}

/* A name may hold full stops, but not end in one. */
static int read_blank_node(const char **at, char **label, struct error *error)
{
    const char *name = *at + 2, *end = name;
    for (const char *next = name;;) {
        int32_t code;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)next, -1, &code);
        bool continues =
            code == '.' || in_ranges(code, name_continuations, COUNT_OF(name_continuations));
        if (!in_ranges(code, name_starts, COUNT_OF(name_starts)) && !(continues && next > name))
            break;
        next += size;
        if (code != '.')
            end = next;
    }
    if (end == name)
        return fail(error, "a blank node has no name");
    const char *text = *at;
    *label = strndup(text, unicode_trim(&text, end - *at));
    *at = end;
    return *label ? 0 : fail_memory(error);
}

static int skip_language(const char **at, struct error *error)
{
    const char *allowed = LETTERS;
    do {
        size_t length = strspn(++*at, allowed);
        if (length == 0)
            return fail(error, "a language tag is like @en or @en-GB");
        *at += length;
        allowed = LETTERS DIGITS;
    } while (**at == '-');
    return 0;
}

static int skip_literal(const char **at, struct error *error)
{
    for (++*at; **at != '"';) {
        if (ends_line(**at))
            return fail(error, "a literal has no closing quote");
        if (**at != '\\')
            ++*at;
        else if ((*at)[1] && strchr("tbnrf\"'\\", (*at)[1]))
            *at += 2;
        else if (read_escape(at, error) < 0)
            return -1;
    }
    ++*at;
    skip_spaces(at);
    if (**at == '@')
        return skip_language(at, error);
    if (strncmp(*at, "^^", 2) != 0)
        return 0;
    *at += 2;
    skip_spaces(at);
    AUTO_FREE char *type = NULL;
    return **at == '<' ? read_iri(at, &type, error) : fail(error, "^^ needs an <IRI> after it");
}

static int read_node(const char **at, const char *role, char **label, struct error *error)
{
    if (**at == '<')
        return read_iri(at, label, error);
    if (strncmp(*at, "_:", 2) == 0)
        return read_blank_node(at, label, error);
    return fail(error, "the %s is missing, or is not written as <IRI> or _:name", role);
}

int ntriples_parse(const char *line, struct statement *statement, struct error *error)
{
    const char *at = line;
    if (only_comment_left(&at))
        return 0;
    if (read_node(&at, "subject", &statement->subject, error) < 0)
        return -1;
    skip_spaces(&at);
    if (*at != '<')
        return fail(error, "the predicate is missing, or is not written as <IRI>");
    if (read_iri(&at, &statement->predicate, error) < 0)
        return -1;
    skip_spaces(&at);
    int status =
        *at == '"' ? skip_literal(&at, error) : read_node(&at, "object", &statement->object, error);
    if (status < 0)
        return -1;
    skip_spaces(&at);
    if (*at++ != '.' || !only_comment_left(&at))
        return fail(error, "the object must be followed by a full stop, and nothing else");
    return 1;
}
