#include "lib/base/words.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

bool script_next_line(struct script_line *line)
{
    if (!*line->next)
        return false;
    const char *end = strchrnul(line->next, '\n');
    line->text = line->next + strspn(line->next, " \t\r");
    line->length = (size_t)(end - line->text);
    line->next = *end ? end + 1 : end;
    line->number++;
    if (line->length > 0 && line->text[0] != '#')
        line->in_body = true;
    return true;
}

size_t odd_space_length(const char *text)
{
    static const char *const spaces[] = {"\u00a0", "\u2002", "\u2003", "\u2009",
                                         "\u200b", "\u202f", "\u3000", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(spaces) && !isascii(*text); i++)
        if (text_after(text, spaces[i]))
            return strlen(spaces[i]);
    return 0;
}

int words_split(struct words *words, const char *text, size_t length, struct error *error)
{
    if (length > DIRECTIVE_MAX)
        return fail(error, "the line is longer than %d characters; split it", DIRECTIVE_MAX);
    const char *end = text + length;
    char *out = words->storage;
    for (words->count = 0;; *out++ = '\0') {
        while (text < end && isspace((unsigned char)*text))
            text++;
        if (text == end || *text == '#')
            break;
        bool *has_separator = &words->has_separator[words->count];
        *has_separator = false;
        words->items[words->count++] = out;
        char quote = '\0';
        for (; text < end && (quote || !isspace((unsigned char)*text)); text++) {
            *has_separator |= !quote && (*text == ',' || *text == ';');
            if (*text == quote)
                quote = '\0';
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else if (*text == '\\' && quote != '\'' && text + 1 < end)
                *out++ = *++text;
            else
                *out++ = *text;
        }
        if (quote)
            return fail(error, "a quote is never closed; add the closing %c", quote);
    }
    words->items[words->count] = NULL;
    return 0;
}

void words_take_option(const struct words *words, int *at, struct option_word *option)
{
    const char *word = words->items[(*at)++];
    bool is_short = word[0] == '-' && word[1] && word[1] != '-';
    const char *rest = is_short ? word + 2 : strchrnul(word, '=');
    TEXT_PUT(option->name, "%.*s", (int)(rest - word), word);
    option->value = *rest ? rest + (*rest == '=') : "";
    if (!*rest && *at < words->count && words->items[*at][0] != '-')
        option->value = words->items[(*at)++];
}
