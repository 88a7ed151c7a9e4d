/*
 * A job goes through job_submit/eros itself. The input is sbatch's options, in the order of
 * describe() and each ended by "\f", and then the script. After a "\v" may follow what spank/eros
 * hands over, in the order of hand_over() and again each ended by "\f". The folders
 * that an accepted job would be shown on a node are then worked out.
 */
#include <assert.h>
#include <utime.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/config/snapshot.h"
#include "lib/job/envelope.h"
#include "lib/job/handover.h"
#include "lib/job/job_paths.h"
#include "lib/job/mark.h"
#include "lib/job/places.h"
#include "src/lib/slurm/abi.h"
#include "tests/fuzz/fuzz.h"

int job_submit(job_desc_msg_t *job, uint32_t submitter, char **message);
void fini(void);

slurm_conf_t slurm_conf;

static char snapshot_path[PATH_MAX];

static int write_cluster(struct error *error)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    AUTO_JSON json_object *snapshot = snapshot_document_create();
    for (int i = 0; i < (int)COUNT_OF(names); i++)
        snapshot_document_add_node(
            snapshot, &(struct snapshot_node){names[i], true, i < 3, "off", 4 << i, 8192, 1 + i % 2,
                                              8151 << i % 2, 3000 * i, "x", i ? "x,y" : "x", "m,n",
                                              false, true, 1, i, 512 * i, 0});
    snapshot_document_add_partition(snapshot,
                                    &(struct snapshot_partition){"m", true, 4, 600, 60, 0, false});
    snapshot_document_add_partition(snapshot,
                                    &(struct snapshot_partition){"n", false, 1, 60, 60, 0, false});
    snapshot_document_set_links(
        snapshot, (struct snapshot_link[]){{{0, 1}, 94000, 900}, {{1, 2}, 900, 9000}}, 2);
    TEXT_PUT(snapshot_path, "%s/" SNAPSHOT_FILE, fuzz_folder());
    atexit(fini);
    AUTO_FREE char *config = text_format("Controller = eros\nStateDir = %s\n", fuzz_folder());
    setenv("EROS_CONF", fuzz_write("eros.conf", config, strlen(config)), true);
    return json_save(snapshot_path, snapshot, 0600, error);
}

static char *take_text(char **rest)
{
    const char *text = *rest && strchr(*rest, '\f') ? strsep(rest, "\f") : "";
    return *text ? slurm_xstrdup(text) : NULL;
}

static uint64_t take_number(char **rest, uint64_t absent)
{
    char *text = take_text(rest);
    uint64_t number = text ? strtoull(text, NULL, 10) : absent;
    slurm_xfree((void **)&text);
    return number;
}

/* Host ranges are libslurm's to read, so these are fixed. */
static char *take_nodes(char **rest)
{
    static const char *const lists[] = {NULL, "a", "b,d", "n[1-2]", "n[1-2000]"};
    return slurm_xstrdup(lists[take_number(rest, 0) % COUNT_OF(lists)]);
}

static void describe(job_desc_msg_t *job, char *rest)
{
    job->environment[0] = take_text(&rest);
    job->env_size = job->environment[0] != NULL;
    job->partition = take_text(&rest);
    job->features = take_text(&rest);
    job->req_nodes = take_nodes(&rest);
    job->exc_nodes = take_nodes(&rest);
    job->min_nodes = take_number(&rest, NO_VAL);
    job->max_nodes = take_number(&rest, NO_VAL);
    job->num_tasks = take_number(&rest, NO_VAL);
    job->ntasks_per_node = take_number(&rest, NO_VAL16);
    job->cpus_per_task = take_number(&rest, NO_VAL16);
    job->pn_min_memory = take_number(&rest, NO_VAL64);
    job->time_limit = take_number(&rest, NO_VAL);
    job->overcommit = take_number(&rest, NO_VAL8);
    job->deadline = (time_t)take_number(&rest, 0);
    job->tres_per_node = take_text(&rest);
    job->tres_per_job = take_text(&rest);
    job->tres_per_task = take_text(&rest);
    job->cpus_per_tres = take_text(&rest);
    job->mem_per_tres = take_text(&rest);
    job->std_out = take_text(&rest);
    job->std_err = take_text(&rest);
    job->script = slurm_xstrdup(rest);
}

static void hand_over(job_desc_msg_t *job, char *rest)
{
    static const char *const names[] = {HANDOVER_PROJECT,    HANDOVER_DIRECTIVES, HANDOVER_HOME,
                                        HANDOVER_FOLDER,     HANDOVER_SHARING,    HANDOVER_REFUSAL,
                                        HANDOVER_HOME_ALIAS, HANDOVER_ALIAS,      HANDOVER_ALIASED};
    resize_texts(&job->spank_job_env, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *value = take_text(&rest);
        AUTO_FREE char *entry = value ? text_format("%s=%s", names[i], value) : NULL;
        if (entry)
            job->spank_job_env[job->spank_job_env_size++] = slurm_xstrdup(entry);
        slurm_xfree((void **)&value);
    }
    char *submit_dir = take_text(&rest);
    job->work_dir = submit_dir ? submit_dir : slurm_xstrdup("/home");
}

static bool has_no_suffix(const void *context, const char *path)
{
    (void)context;
    return !strchr(path, '.');
}

/* On a node, root mounts each of these. */
static void assert_view_is_safe(const json_object *record)
{
    struct error error;
    AUTO(places_release) struct places places = {0};
    assert(places_find(&places, record, has_no_suffix, NULL, &error) == 0);
    for (size_t i = 0; i < places.count; i++) {
        const struct place *place = &places.items[i];
        char tidy[PATH_MAX];
        assert(path_tidy_full(tidy, place->path) && text_equal(tidy, place->path));
        assert(!path_is_of_system(place->path));
        assert(place->kind != PLACE_OF_WORK || path_normalise(tidy, place->source));
    }
}

static void assert_readable(const job_desc_msg_t *job, const char *submitted)
{
    struct error error;
    char variant[VARIANT_NAME_MAX];
    AUTO_JSON json_object *record = envelope_record(job->script, &error);
    AUTO_FREE struct variants *variants = variants_from_json(json_child(record, "ladder"), &error);
    assert(variants && mark_read(job->admin_comment, variant));
    assert(!*variant || variants_find(variants, variant) >= 0);
    assert(text_equal(envelope_script(job->script), envelope_script(submitted)));
    assert(job->min_nodes >= 1 && job->min_nodes <= job->max_nodes);
    assert_view_is_safe(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    if ((!*snapshot_path && write_cluster(&error) < 0) || utime(snapshot_path, NULL) < 0)
        abort();
    slurm_conf.accounting_storage_enforce = size % 2 ? UINT16_MAX : 0;
    char *environment[2] = {0};
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.environment = environment;
    job.het_job_offset = NO_VAL;
    job.bitflags = JOB_NTASKS_SET;
    AUTO_FREE char *text = fuzz_text(data, size);
    char *handed = text;
    describe(&job, strsep(&handed, "\v"));
    hand_over(&job, handed);
    AUTO_FREE char *submitted = strdup(job.script);
    char *message = NULL;
    if (job_submit(&job, 1000, &message) != SLURM_SUCCESS)
        assert(message);
    else if (job.admin_comment)
        assert_readable(&job, submitted);
    else
        assert(text_equal(job.script, submitted));
    char *texts[] = {message,           environment[0],    job.partition,     job.features,
                     job.req_nodes,     job.exc_nodes,     job.tres_per_node, job.tres_per_job,
                     job.tres_per_task, job.cpus_per_tres, job.mem_per_tres,  job.std_in,
                     job.std_out,       job.std_err,       job.work_dir,      job.script,
                     job.admin_comment};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        slurm_xfree((void **)&texts[i]);
    for (uint32_t i = 0; i < job.spank_job_env_size; i++)
        slurm_xfree((void **)&job.spank_job_env[i]);
    slurm_xfree((void **)&job.spank_job_env);
    return 0;
}
