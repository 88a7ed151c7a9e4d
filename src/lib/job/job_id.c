#include "lib/job/job_id.h"

#include <string.h>

#define DIGITS_MAX 9 /* Slurm's own ids have 8 */

/* What follows the number that `text` starts with, or NULL if it starts with none. */
static const char *after_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    bool has_leading_zero = digits > 1 && text[0] == '0';
    return digits > 0 && digits <= DIGITS_MAX && !has_leading_zero ? text + digits : NULL;
}

bool job_id_is_valid(const char *text)
{
    const char *rest = text[0] == '0' ? NULL : after_number(text);
    if (rest && *rest == '_')
        rest = after_number(rest + 1);
    return rest && !*rest;
}
