#include "lib/job/own_commits.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"

static bool is_command(const char *text)
{
    const char *gap = text_after(text, "eros");
    size_t length = gap ? strspn(gap, " \t\"',\\\n") : 0;
    const char *end = length > 0 ? text_after(gap + length, "checkpoint") : NULL;
    return end && !isalnum((unsigned char)*end);
}

bool script_names_commit(const char *script)
{
    for (const char *line = script; *(line += strspn(line, " \t\n"));) {
        const char *end = strchrnul(line, '\n');
        for (const char *word = line; *line != '#' && word < end; word++)
            if (*word == 'e' && is_command(word))
                return true;
        line = end;
    }
    return false;
}
