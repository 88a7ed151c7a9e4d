#include "cli/admin/conf_edit.h"

#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

/* The start of `text`, with `mark` before each character that is among `marked`. Free it. */
static char *with_marks(const char *text, size_t length, const char *marked, char mark)
{
    char *copy = calloc(2 * length + 1, 1);
    for (char *out = copy; copy && length-- > 0; *out++ = *text++)
        if (strchr(marked, *text))
            *out++ = mark;
    return copy;
}

/* What the two values have in common stays, with any continuation lines and comments within it. */
int conf_set(struct conf_files *conf, const struct conf_setting *setting, const char *value,
             struct error *error)
{
    const char *old = setting->value;
    const char *kept_old = *value && strstr(old, value) ? strstr(old, value) : old;
    const char *kept_new = *old && strstr(value, old) ? strstr(value, old) : value;
    size_t kept = 0;
    while (kept_new[kept] && kept_new[kept] == kept_old[kept])
        kept++;
    size_t from = setting->cuts[kept_old - old];
    size_t to = setting->cuts[kept_old - old + kept];
    char *head = with_marks(value, (size_t)(kept_new - value), "#\\", '\\');
    char *tail = with_marks(kept_new + kept, strlen(kept_new + kept), "#\\", '\\');
    const char *middle = setting->file->text + from;
    AUTO_FREE char *text =
        head && tail ? text_format("%s%.*s%s", head, (int)(to - from), middle, tail) : NULL;
    free(head);
    free(tail);
    if (!text)
        return fail_memory(error);
    return conf_splice(conf, setting->file, setting->cuts[0], setting->cuts[strlen(old)], text,
                       error);
}

int conf_remove(struct conf_files *conf, const struct conf_setting *setting, struct error *error)
{
    const char *text = setting->file->text;
    size_t start = setting->start;
    size_t end = setting->end + strspn(text + setting->end, " \t");
    size_t line = start;
    while (line > 0 && strchr(" \t", text[line - 1]))
        line--;
    if ((line == 0 || text[line - 1] == '\n') && strchr("\r\n", text[end])) {
        start = line;
        end += strcspn(text + end, "\n");
        end += text[end] == '\n';
    }
    return conf_splice(conf, setting->file, start, end, "", error);
}

int conf_append(struct conf_files *conf, const char *lines, struct error *error)
{
    bool crlf = strstr(conf->files->text, "\r\n");
    size_t end = strlen(conf->files->text);
    char *text = with_marks(lines, strlen(lines), crlf ? "\n" : "", '\r');
    int status = text ? conf_splice(conf, conf->files, end, end, text, error) : fail_memory(error);
    free(text);
    return status;
}

const char *list_separator(const char *key)
{
    if (strcasecmp(key, "PluginDir") == 0)
        return ":";
    return strcasestr(key, "Plugins") || strcasestr(key, "Parameters") || strcasestr(key, "Types")
               ? ","
               : NULL;
}

/* The part of an item that identifies it. */
static const char *item_name(const char *item, const char *separator, size_t *length)
{
    static const char *const types[] = {"job_submit/", "node_features/"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_after(item, types[i]))
            item += strlen(types[i]);
    *length = strcspn(item, text_equal(separator, ",") ? ",=" : separator);
    while (*length > 1 && item[*length - 1] == '/')
        --*length;
    return item;
}

static bool list_has(const char *list, const char *item, const char *separator)
{
    size_t length;
    item = item_name(item, separator, &length);
    for (const char *at = list; *at; at += strspn(at, separator)) {
        size_t other_length;
        const char *other = item_name(at, separator, &other_length);
        if (length == other_length && strncasecmp(item, other, length) == 0)
            return true;
        at += strcspn(at, separator);
    }
    return false;
}

/* `start`, then those of `items` that `excluded` lacks. */
static char *combine(const char *start, const char *items, const char *excluded,
                     const char *separator)
{
    size_t size = strlen(start) + strlen(items) + 2;
    char *list = malloc(size);
    if (!list)
        return NULL;
    text_put(list, size, "%s", start);
    for (const char *at = items; *(at += strspn(at, separator)); at += strcspn(at, separator))
        if (!list_has(excluded, at, separator))
            text_append(list, size, "%s%.*s", *list ? separator : "", (int)strcspn(at, separator),
                        at);
    return list;
}

char *list_union(const char *list, const char *items, const char *separator)
{
    return combine(list, items, list, separator);
}

char *list_without(const char *list, const char *items, const char *separator)
{
    return combine("", list, items, separator);
}
