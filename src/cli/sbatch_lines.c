#include "cli/sbatch_lines.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/base/words.h"
#include "lib/slurm/jobdesc.h"

#define PREFIX "#SBATCH"

static bool is(const struct option_word *option, const char *spellings)
{
    return text_list_has(spellings, option->name);
}

static bool read_nodes(struct shape *base, const char *value)
{
    char least[16];
    const char *dash = strchrnul(value, '-');
    TEXT_PUT(least, "%.*s", (int)(dash - value), value);
    return parse_count(least, 1, INT_MAX, &base->nodes) &&
           parse_count(*dash ? dash + 1 : least, base->nodes, INT_MAX, &base->max_nodes);
}

static bool read_gres(struct shape *base, const char *value)
{
    const char *gpus = strstr(value, "gpu");
    AUTO_FREE char *tres = gpus ? text_format(SLURM_GPU_TRES "%s", gpus + strlen("gpu")) : NULL;
    return jobdesc_split_gres(tres, base, &base->gpus_per_node, NULL, 0);
}

static bool replace(char **field, char *value)
{
    free(*field);
    return (*field = value);
}

/* Options that do not bear on the plan are sbatch's to check. */
static bool read_option(struct submission *submission, const struct option_word *option)
{
    struct shape *base = &submission->base;
    const char *value = option->value;
    struct error unreadable;
    if (is(option, "--nodes,-N"))
        return read_nodes(base, value);
    if (is(option, "--ntasks,-n"))
        return parse_count(value, 1, INT_MAX, &base->tasks);
    if (is(option, "--ntasks-per-node"))
        return parse_count(value, 1, INT_MAX, &base->tasks_per_node);
    if (is(option, "--ntasks-per-gpu"))
        return parse_count(value, 1, INT_MAX, &base->tasks_per_gpu);
    if (is(option, "--mem-per-cpu"))
        return parse_mebibytes(value, &base->memory_per_cpu_mib);
    if (is(option, "--mem-per-gpu"))
        return parse_mebibytes(value, &base->memory_per_gpu_mib);
    if (is(option, "--cpus-per-gpu"))
        return parse_count(value, 1, INT_MAX, &base->cpus_per_gpu);
    if (is(option, "--mincpus"))
        return parse_count(value, 1, INT_MAX, &base->min_cpus_per_node);
    if (is(option, "--overcommit,-O"))
        base->overcommit = 1;
    if (is(option, "--requeue,--no-requeue"))
        submission->no_requeue = is(option, "--no-requeue");
    if (is(option, "--gpus,-G"))
        return shape_parse_gpus(base, value, &base->gpus_per_job);
    if (is(option, "--gpus-per-task"))
        return shape_parse_gpus(base, value, &base->gpus_per_task);
    if (is(option, "--gres"))
        return read_gres(base, value);
    if (is(option, "--partition,-p"))
        return replace(&submission->partitions, strdup(value));
    if (is(option, "--chdir,-D"))
        return replace(&submission->chdir, strdup(value));
    if (is(option, "--nodelist,-w"))
        return replace(&submission->required_nodes, jobdesc_expand_nodes(value));
    if (is(option, "--exclude,-x"))
        return replace(&submission->excluded_nodes, jobdesc_expand_nodes(value));
    return !is(option, "--gpus-per-node,--cpus-per-task,-c,--mem,--time,-t,--constraint,-C") ||
           shape_set_option(base, option->name, value, &unreadable) == 0;
}

int sbatch_lines_parse(struct submission *submission, const char *script, struct error *error)
{
    *submission = (struct submission){.base = shape_unset()};
    for (struct script_line line = {.next = script}; script_next_line(&line) && !line.in_body;) {
        struct words words;
        const char *rest = text_after(line.text, PREFIX);
        if (!rest || (line.text > script && line.text[-1] != '\n'))
            continue; /* sbatch ignores an indented line */
        if (words_split(&words, rest, line.length - strlen(PREFIX), error) < 0)
            return fail_in(error, "line %d", line.number);
        for (int at = 0; at < words.count;) {
            struct option_word option;
            words_take_option(&words, &at, &option);
            if (is(&option, "hetjob,packjob,--prefer,--gpus-per-socket"))
                return fail(error, "line %d: a job with #EROS lines cannot use %s", line.number,
                            option.name);
            if (!read_option(submission, &option))
                return fail(error, "line %d: %s cannot be '%s'", line.number, option.name,
                            option.value);
        }
    }
    /* sbatch raises the number of nodes to that of --nodelist. */
    int required = text_list_length(submission->required_nodes);
    if (required > 0 && required > submission->base.nodes)
        submission->base.nodes = required;
    return 0;
}

void submission_release(struct submission *submission)
{
    free(submission->chdir);
    free(submission->partitions);
    free(submission->required_nodes);
    free(submission->excluded_nodes);
}
