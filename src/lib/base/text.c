#include "lib/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

bool text_put(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return (size_t)length < size;
}

bool text_append(char *buffer, size_t size, const char *format, ...)
{
    size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
    return (size_t)length < size - used;
}

bool text_equal(const char *left, const char *right)
{
    return strcmp(left ? left : "", right ? right : "") == 0;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_list_has(const char *list, const char *item)
{
    size_t length = strlen(item);
    while (list && *list) {
        const char *end = strchrnul(list, ',');
        if ((size_t)(end - list) == length && memcmp(list, item, length) == 0)
            return true;
        list = *end ? end + 1 : end;
    }
    return false;
}

int text_list_length(const char *list)
{
    int length = list && *list;
    for (; list && *list; list++)
        length += *list == ',';
    return length;
}

const char *text_after_mark(const char *text)
{
    const char *rest = text_after(text, "\uFEFF");
    return rest ? rest : text;
}

size_t text_control_size(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
        return 2;
    return at[0] && (at[0] < ' ' || at[0] == 0x7f) ? 1 : 0;
}

char *text_printable(char *text)
{
    for (char *at = text; *at; at++)
        memset(at, '?', text_control_size(at));
    return text;
}

uint64_t text_hash(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    while (*text++);
    return hash;
}
