#include "plugins/job_submit/site.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/slurm/jobdesc.h"
#include "plugins/job_submit/descriptor.h"
#include "plugins/job_submit/variables.h"

#define SITE_PLUGINS_MAX 16
#define HANDED_VARIABLE "SLURM_EROS_VARIANTS"
/* These of Slurm's own judge no shape, and would count, log or act on each trial as on a job. */
#define SKIPPED_PLUGINS "logging,pbs,throttle"

struct site_plugin {
    char name[64];
    int (*submit)(job_desc_msg_t *job, uint32_t submitter, char **message);
};

struct site {
    int count;
    struct site_plugin plugins[SITE_PLUGINS_MAX];
    bool has_first;    /* job_submit/eros_first runs before job_submit/eros */
    bool has_seen_job; /* all of the site's have run before job_submit/eros */
};

/* slurmctld has loaded the plugin, and keeps it while any submission is under way. */
static int find_entry_point(struct site_plugin *plugin, struct error *error)
{
    for (const char *at = slurm_conf.plugindir; at && *(at += strspn(at, ":"));
         at += strcspn(at, ":")) {
        char path[PATH_MAX];
        TEXT_PUT(path, "%.*s/job_submit_%s.so", (int)strcspn(at, ":"), at, plugin->name);
        void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            continue;
        *(void **)&plugin->submit = dlsym(library, "job_submit");
        dlclose(library);
        if (plugin->submit)
            return 0;
    }
    return fail(error, "tell the administrator: job_submit_%s.so is not loaded from PluginDir",
                plugin->name);
}

static int find_plugins(struct site *site, struct error *error)
{
    *site = (struct site){.has_seen_job = true};
    bool is_after_us = false;
    for (const char *at = slurm_conf.job_submit_plugins; at && *(at += strspn(at, ","));
         at += strcspn(at, ",")) {
        const char *name = text_after(at, "job_submit/") ? text_after(at, "job_submit/") : at;
        struct site_plugin plugin = {0};
        TEXT_PUT(plugin.name, "%.*s", (int)strcspn(name, ","), name);
        is_after_us |= text_equal(plugin.name, "eros");
        site->has_first |= !is_after_us && text_equal(plugin.name, "eros_first");
        if (text_list_has("eros,eros_first," SKIPPED_PLUGINS, plugin.name))
            continue;
        if (site->count == SITE_PLUGINS_MAX)
            return fail(error, "tell the administrator: JobSubmitPlugins has over %d of the site's",
                        SITE_PLUGINS_MAX);
        if (find_entry_point(&plugin, error) < 0)
            return -1;
        site->has_seen_job &= !is_after_us;
        site->plugins[site->count++] = plugin;
    }
    return 0;
}

/* The error's code is the plugin's. */
static int run_plugins(const struct site *site, job_desc_msg_t *job, uint32_t submitter,
                       struct error *error)
{
    int code = SLURM_SUCCESS;
    for (int i = 0; i < site->count && code == SLURM_SUCCESS; i++) {
        char *message = NULL;
        code = site->plugins[i].submit(job, submitter, &message);
        const char *cause = message ? message : "";
        if (!message && code != SLURM_ERROR)
            cause = slurm_strerror(code);
        if (code != SLURM_SUCCESS)
            error_set(error, code, "the site's plugin %s refuses it%s%s", site->plugins[i].name,
                      *cause ? ": " : "", cause);
        slurm_xfree((void **)&message);
    }
    return code == SLURM_SUCCESS ? 0 : -1;
}

/* What the job asks of Slurm, with what Slurm knows nothing of taken from `variant`. */
static int read_shape(struct shape *shape, const job_desc_msg_t *job, const struct shape *variant,
                      struct error *error)
{
    job_desc_msg_t counted = *job;
    counted.bitflags |= JOB_NTASKS_SET;
    /* A rule may lower only the upper bound. */
    if (job->max_nodes > 0 && job->min_nodes != NO_VAL)
        counted.min_nodes = MIN(job->min_nodes, job->max_nodes);
    struct shape base;
    if (jobdesc_read(&counted, &base, &(struct variants){0}, error) < 0)
        return -1;
    *shape = shape_unset();
    shape_resolve(shape, &base, MAX(base.nodes, 1));
    TEXT_PUT(shape->asked_as, "%s", variant->asked_as);
    if (shape->nodes == variant->nodes && shape->max_nodes == variant->max_nodes)
        shape->spreads_to = variant->spreads_to;
    shape->vram_mib = variant->vram_mib;
    shape->min_bandwidth_kbit = variant->min_bandwidth_kbit;
    shape->max_latency_us = variant->max_latency_us;
    return 0;
}

static bool have_same_shape(const job_desc_msg_t *one, const job_desc_msg_t *other)
{
    struct shape none = shape_unset();
    struct shape first;
    struct shape second;
    struct error ignored;
    return read_shape(&first, one, &none, &ignored) == 0 &&
           read_shape(&second, other, &none, &ignored) == 0 &&
           memcmp(&first, &second, sizeof first) == 0;
}

/* What a job keeps through all its variants. */
static const struct term {
    const char *name;
    size_t offset;
} terms[] = {
    {"partition", offsetof(job_desc_msg_t, partition)},
    {"QOS", offsetof(job_desc_msg_t, qos)},
    {"account", offsetof(job_desc_msg_t, account)},
    {"reservation", offsetof(job_desc_msg_t, reservation)},
};

static char **term_of(job_desc_msg_t *job, const struct term *term)
{
    return (char **)((char *)job + term->offset);
}

struct site_check {
    struct site site;
    job_desc_msg_t *job;
    uint32_t submitter;
    bool has_terms; /* an earlier variant has settled them */
};

static int settle_terms(struct site_check *check, job_desc_msg_t *trial, struct error *error)
{
    for (const struct term *term = terms; term < terms + COUNT_OF(terms); term++) {
        const char *given = *term_of(trial, term);
        if (text_equal(given, *term_of(check->job, term)))
            continue;
        if (check->has_terms)
            return fail(error, "the site's plugins would change its %s to '%s'", term->name,
                        given ? given : "");
        replace_string(term_of(check->job, term), given);
        check->site.has_seen_job = false;
    }
    check->has_terms = true;
    return 0;
}

/* Leaves in `shape` what the site makes of the variant. */
static int try_variant(struct shape *shape, struct site_check *check,
                       const struct variants *variants, int variant, struct error *error)
{
    const struct shape *asked = &variants->items[variant].shape;
    AUTO(descriptor_release) job_desc_msg_t trial = descriptor_copy(check->job);
    descriptor_set_shape(&trial, asked, variants->other_gres);
    *shape = *asked;
    bool is_judged = check->site.has_seen_job && have_same_shape(&trial, check->job);
    if (!is_judged && (run_plugins(&check->site, &trial, check->submitter, error) < 0 ||
                       read_shape(shape, &trial, asked, error) < 0))
        return -1;
    /* The script has a later variant for running on less. */
    if (variant < variants->count - 1 &&
        (shape->nodes < asked->nodes || shape->gpus_per_node < asked->gpus_per_node))
        return fail(error, "the site's plugins would cut its %s",
                    shape->nodes < asked->nodes ? "nodes" : "GPUs");
    return settle_terms(check, &trial, error);
}

int site_present_variant(job_desc_msg_t *job, const struct variants *variants, uint32_t submitter,
                         struct error *error)
{
    struct site site;
    if (find_plugins(&site, error) < 0)
        return -1;
    if (!site.has_first || site.count == 0)
        return 0;
    site.has_seen_job = false;
    /* The last needs no trial: Slurm is about to show it to them. */
    int variant = 0;
    for (; variant < variants->count - 1; variant++) {
        AUTO(descriptor_release) job_desc_msg_t copy = descriptor_copy(job);
        struct site_check check = {.site = site, .job = &copy, .submitter = submitter};
        struct shape ignored;
        if (try_variant(&ignored, &check, variants, variant, error) == 0)
            break;
    }
    AUTO_JSON json_object *handed = variants_to_json(variants);
    const char *line = json_line(handed);
    AUTO_FREE char *entry = line ? text_format(HANDED_VARIABLE "=%s", line) : NULL;
    if (!entry)
        return fail_memory(error);
    variables_add(job, entry);
    descriptor_set_shape(job, &variants->items[variant].shape, variants->other_gres);
    return 0;
}

void site_drop_handed_variants(job_desc_msg_t *job)
{
    variables_drop(job, HANDED_VARIABLE);
}

/* The job has a variant's shape by now, which is no base for the others. */
static int take_handed_shapes(struct variants *variants, const char *line, struct error *error)
{
    AUTO_JSON json_object *object = json_parse(line, strlen(line), error);
    AUTO_FREE struct variants *handed = object ? variants_from_json(object, error) : NULL;
    if (!handed)
        return -1;
    for (int i = 0; i < variants->count; i++) {
        int index = variants_find(handed, variants->items[i].name);
        if (index >= 0)
            variants->items[i].shape = handed->items[index].shape;
    }
    return 0;
}

int site_judge_variants(job_desc_msg_t *job, struct variants *variants, uint32_t submitter,
                        struct error *error)
{
    struct site_check check = {.job = job, .submitter = submitter};
    if (find_plugins(&check.site, error) < 0)
        return -1;
    const char *handed = check.site.has_first ? variable_of(job, HANDED_VARIABLE) : NULL;
    if (handed && take_handed_shapes(variants, handed, error) < 0)
        return -1;
    site_drop_handed_variants(job);
    if (check.site.count == 0)
        return 0;
    char causes[sizeof error->text] = "";
    struct error cause = {0};
    for (int i = 0; i < variants->count; i++) {
        struct variant *variant = &variants->items[i];
        struct shape shape;
        variant->is_forbidden = try_variant(&shape, &check, variants, i, &cause) < 0;
        if (!variant->is_forbidden) {
            variant->shape = shape;
            continue;
        }
        TEXT_PUT(variant->refusal, "%s", text_printable(cause.text));
        TEXT_APPEND(causes, "\n  %s: %s", variant->name, variant->refusal);
    }
    return check.has_terms ? 0 : fail_code(error, cause.code, "no variant is permitted:%s", causes);
}
