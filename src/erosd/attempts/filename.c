#include "erosd/attempts/filename.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"

#define WIDTH_MAX 10 /* as in Slurm */

static bool append_symbol(char *path, char symbol, int width, const slurm_job_info_t *job,
                          const char *user_name)
{
    bool in_array = job->array_task_id != NO_VAL;
    switch (symbol) {
    case 'A':
        return text_append(path, PATH_MAX, "%0*u", width,
                           in_array ? job->array_job_id : job->job_id);
    case 'a':
        return text_append(path, PATH_MAX, "%0*u", width, job->array_task_id);
    case 'J':
    case 'j':
        return text_append(path, PATH_MAX, "%0*u", width, job->job_id);
    case 'n':
    case 't':
        return text_append(path, PATH_MAX, "%0*u", width, 0);
    case 'N':
        return text_append(path, PATH_MAX, "%s", job->batch_host);
    case 's':
        return text_append(path, PATH_MAX, "batch");
    case 'u':
        return text_append(path, PATH_MAX, "%s", user_name);
    case 'x':
        return text_append(path, PATH_MAX, "%s", job->name);
    default:
        return text_append(path, PATH_MAX, symbol == '%' ? "%c" : "%%%c", symbol);
    }
}

bool filename_expand(char path[PATH_MAX], const char *pattern, const char *folder,
                     const slurm_job_info_t *job, const char *user_name)
{
    /* sbatch has put the folder in front, and a % in its name is no symbol. */
    const char *below = text_after(text_after(pattern, folder), "/");
    if (below)
        pattern = below + strspn(below, "/");
    bool fits = text_put(path, PATH_MAX, *pattern == '/' ? "" : "%s/", folder);
    /* One backslash anywhere turns every symbol off. */
    bool literal = strchr(pattern, '\\');
    for (const char *at = pattern; *at && fits; at++) {
        const char *symbol = at + 1 + strspn(at + 1, "0123456789");
        if (*at == '%' && !literal && *symbol) {
            long width = symbol > at + 1 ? strtol(at + 1, NULL, 10) : 0;
            fits = append_symbol(path, *symbol, (int)MIN(width, WIDTH_MAX), job, user_name);
            at = symbol;
        } else if (*at != '\\') {
            fits = text_append(path, PATH_MAX, "%c", *at);
        } else if (at[1] == '\\') {
            fits = text_append(path, PATH_MAX, "\\");
            at++;
        }
    }
    return fits;
}
