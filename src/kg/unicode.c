#include "kg/unicode.h"

#include <string.h>

#include "lib/base/text.h"

int unicode_check(const char *text, size_t size, struct error *error)
{
    const uint8_t *at = (const uint8_t *)text, *end = at + size;
    for (int marks = 0; at < end;) {
        int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate(at, end - at, &code);
        if (length < 0 || code == 0)
            return fail(error, "this is not UTF-8 text; save the file as UTF-8");
        const utf8proc_property_t *property = utf8proc_get_property(code);
        bool mark = property->combining_class || property->boundclass == UTF8PROC_BOUNDCLASS_EXTEND;
        marks = mark ? marks + 1 : 0;
        if (marks > UNICODE_MAX_MARKS)
            return fail(error, "a character has more than the limit of %d combining marks",
                        UNICODE_MAX_MARKS);
        at += length;
    }
    return 0;
}

char *unicode_normalise(const char *text, size_t size, utf8proc_option_t form, struct error *error)
{
    uint8_t *normal = NULL;
    if (unicode_check(text, size, error) == 0 &&
        utf8proc_map((const uint8_t *)text, (utf8proc_ssize_t)size, &normal,
                     UTF8PROC_STABLE | form) < 0)
        error_set(error, 0, "out of memory");
    return (char *)normal;
}

static bool is_space(const char *character, size_t size)
{
    int32_t code = (unsigned char)*character;
    if (code < 0x80)
        return code == ' ' || code == '\t' || code == '\n';
    utf8proc_iterate((const uint8_t *)character, (utf8proc_ssize_t)size, &code);
    return utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

size_t unicode_trim(const char **text, size_t size)
{
    const char *start = *text, *end = start + size;
    while (start < end && (continues_character(*start) || is_space(start, end - start)))
        start++;
    for (const char *last = end; last > start;) {
        if (continues_character(*--last))
            continue;
        if (!is_space(last, end - last))
            break;
        end = last;
    }
    *text = start;
    return end - start;
}

void unicode_append_short(char *buffer, size_t size, const char *text, int most)
{
    int length = (int)strnlen(text, most);
    while (length > 0 && continues_character(text[length]))
        length--;
    text_append(buffer, size, "%.*s%s", length, text, text[length] ? "..." : "");
}
