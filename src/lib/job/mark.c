#include "lib/job/mark.h"

#include <string.h>

#include "lib/base/text.h"

#define VARIANT_WORD "eros:variant="
#define WAITING_WORD "eros:waiting"

static const char *find_word(const char *comment)
{
    for (const char *word = comment; word && *word; word += strspn(word, " ")) {
        if (text_after(word, VARIANT_WORD) || text_after(word, WAITING_WORD))
            return word;
        word += strcspn(word, " ");
    }
    return NULL;
}

bool mark_read(const char *comment, char variant[VARIANT_NAME_MAX])
{
    const char *word = find_word(comment);
    const char *name = text_after(word, VARIANT_WORD);
    text_put(variant, VARIANT_NAME_MAX, "%.*s", name ? (int)strcspn(name, " ") : 0,
             name ? name : "");
    return word != NULL;
}

char *mark_write(const char *comment, const char *variant)
{
    const char *ours = *variant ? VARIANT_WORD : WAITING_WORD;
    const char *word = find_word(comment);
    if (word)
        return text_format("%.*s%s%s%s", (int)(word - comment), comment, ours, variant,
                           word + strcspn(word, " "));
    bool shared = comment && *comment;
    return text_format("%s%s%s%s", ours, variant, shared ? " " : "", shared ? comment : "");
}
