/*
 * What erosd and an agent read about attempts, from each other and from their disks. The input is
 * messages with form feeds between, and each one's first letter picks its reader from the table at
 * the end. Job 7 runs on the nodes a and b, and job 8 is being staged on b.
 */
#include <assert.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/state/state_file.h"
#include "erosd/attempts/handlers.h"
#include "erosd/heartbeat.h"
#include "erosd/state/attempt_row.h"
#include "erosd/state/attempts.h"
#include "erosd/state/contact.h"
#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/environments.h"
#include "lib/stage/travel.h"
#include "tests/fuzz/fuzz.h"

#define TOKEN "0123456789abcdef"
#define RUNNING_KEY "7.1.01234567"
#define NOBODY 65534

static struct node_config nodes[] = {{.name = "a"}, {.name = "b"}};
static struct controller controller = {
    .config = {.nodes = nodes, .node_count = COUNT_OF(nodes), .loss_timeout = 10, .keep_for = 600},
    .posting = PTHREAD_MUTEX_INITIALIZER,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .news = PTHREAD_COND_INITIALIZER,
    .work = PTHREAD_COND_INITIALIZER};
static struct agent agent = {.lock = PTHREAD_MUTEX_INITIALIZER, .node = nodes, .boot_id = "boot"};
static char submit_dir[PATH_MAX];
static char record_digest[DIGEST_SIZE];
static json_object *record;

/* The state file needs these two of the agent, whose other functions would start its workers. */
void local_attempt_path(char path[PATH_MAX], const struct local_attempt *attempt, const char *part)
{
    scratch_path(path, fuzz_folder(), attempt->key, part);
}

json_object *local_attempt_details(struct local_attempt *attempt)
{
    return json_object_get(attempt->details);
}

/* The store holds the jobs' record, and a manifest without files for parts to name. */
static void prepare_folder(void)
{
    struct error error;
    char digest[DIGEST_SIZE];
    TEXT_PUT(controller.config.state_dir, "%s", fuzz_folder());
    TEXT_PUT(agent.config.scratch_dir, "%s", fuzz_folder());
    TEXT_PUT(controller.blobs, "%s/blobs", fuzz_folder());
    TEXT_PUT(submit_dir, "%s/submit", fuzz_folder());
    record = json_tokener_parse("{'outputs':['out'],'live':['live']}");
    json_set_text(record, "submit_dir", submit_dir);
    if (chmod(fuzz_folder(), 0711) < 0 || folder_create(controller.blobs, 0700, &error) < 0 ||
        blobs_add_json(controller.blobs, record, record_digest, &error) < 0 ||
        blobs_add_manifest(controller.blobs, &(struct manifest){0}, digest, &error) < 0)
        abort();
}

static void add_attempt(int job_id, enum phase phase, const char *members)
{
    struct attempt *attempt = attempt_create((int)strlen(members), 0);
    assert(attempt);
    attempt->job_id = job_id;
    attempt->number = 1;
    attempt->uid = attempt->gid = NOBODY;
    TEXT_PUT(attempt->key, "%d.1.%.8s", job_id, TOKEN);
    TEXT_PUT(attempt->token, TOKEN);
    TEXT_PUT(attempt->record, "%s", record_digest);
    for (int i = 0; members[i]; i++) {
        TEXT_PUT(attempt->members[i].name, "%c", members[i]);
        attempt->members[i].phase = phase == PHASE_RUNNING ? MEMBER_STAGED : MEMBER_NEW;
    }
    TEXT_PUT(attempt->launcher.host, "%c", *members);
    attempt->phase = phase;
    attempt->script_started = phase == PHASE_RUNNING ? time(NULL) : 0;
    attempt->task = FILE_TASK_NOTES; /* which never ends, so no thread is started */
    HOLD(&controller.posting);
    HOLD(&controller.lock);
    attempts_add(&controller, attempt);
}

static void start_controller(void)
{
    struct error error;
    if (!(controller.store = store_open(":memory:", &error)) || nodes_load(&controller, &error) < 0)
        abort();
    add_attempt(7, PHASE_RUNNING, "ab");
    add_attempt(8, PHASE_STAGING, "b");
}

/* A sum may pass the bound of json_amount(), and then comes back as that bound. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool is_same_or_cut(json_object *written, json_object *read)
{
    bool is_same = json_object_get_type(written) == json_object_get_type(read);
    if (json_object_is_type(written, json_type_object)) {
        json_object_object_foreach (written, key, value) {
            bool is_cut = json_amount(written, key) != json_integer(written, key) &&
                          json_amount(written, key) == json_integer(read, key);
            is_same &= is_cut || is_same_or_cut(value, json_child(read, key));
        }
        return is_same;
    }
    if (!json_object_is_type(written, json_type_array))
        return json_object_equal(written, read);
    for (size_t i = 0; i < json_count(written); i++)
        is_same &= is_same_or_cut(json_at(written, i), json_at(read, i));
    return is_same && json_count(written) == json_count(read);
}

/* What erosd writes, it must read as the same after a restart. */
static void assert_storable(const struct attempt *attempt)
{
    AUTO_JSON json_object *row = attempt_to_row(attempt);
    AUTO_ATTEMPT struct attempt *loaded = attempt_from_row(row);
    assert(loaded);
    AUTO_JSON json_object *again = attempt_to_row(loaded);
    assert(is_same_or_cut(row, again));
}

static void stop_controller(void)
{
    while (controller.attempts) {
        AUTO_ATTEMPT struct attempt *attempt = controller.attempts;
        controller.attempts = attempt->next;
        assert_storable(attempt);
    }
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        free(controller.nodes[i].contact);
        free(controller.nodes[i].links);
    }
    free(controller.nodes);
    json_object_put(controller.lost_jobs);
    controller.lost_jobs = NULL;
    store_close(controller.store);
    folder_remove(submit_dir, &(struct error){0});
}

/* The reply, or NULL for a refusal. */
static json_object *ask(int (*handle)(void *, struct request *, struct error *),
                        const char *argument, struct request request)
{
    struct error error = {0};
    AUTO_JSON json_object *reply = request.reply = json_object_new_object();
    request.connection = -1;
    TEXT_PUT(request.arguments[0], "%s", argument);
    if (handle(&controller, &request, &error) == 0)
        return json_object_get(reply);
    assert(*error.text);
    return NULL;
}

static void read_heartbeat(const char *text, json_object *heartbeat)
{
    (void)text;
    json_set_integer(heartbeat, "orders_version", -1); /* or it would be held */
    if (json_child(heartbeat, "interrupted"))
        return; /* only a round with Slurm frees what erosd notes of those jobs */
    json_object_put(
        ask(handle_heartbeat, json_text(heartbeat, "node"), (struct request){.json = heartbeat}));
}

/* A node keeps each part until it hears erosd's wish, so every attempt must get an order. */
static void read_report(const char *text, json_object *report)
{
    (void)text;
    AUTO_JSON json_object *reply =
        ask(handle_report, json_text(report, "node"), (struct request){.json = report});
    if (!reply || json_child(reply, "failure"))
        return;
    JSON_FOREACH (entry, json_child(report, "attempts")) {
        bool is_answered = false;
        JSON_FOREACH (order, json_child(reply, "orders"))
            is_answered |= text_equal(json_text(order, "key"), json_text(entry, "key"));
        assert(is_answered);
    }
    json_object_put(ask(handle_kept_list, "7", (struct request){0}));
}

/* These two may act as the job's user, which takes root. */
static void read_offer(const char *text, json_object *part)
{
    (void)text;
    if (geteuid() == 0)
        json_object_put(ask(handle_offer, RUNNING_KEY, (struct request){.json = part}));
}

static void read_live_piece(const char *text, json_object *head)
{
    (void)head;
    if (geteuid() != 0)
        return;
    assert(folder_create(submit_dir, 0700, &(struct error){0}) == 0);
    assert(chown(submit_dir, NOBODY, NOBODY) == 0);
    json_object_put(
        ask(handle_live, RUNNING_KEY, (struct request){.body = text, .body_size = strlen(text)}));
}

static void read_row(const char *text, json_object *row)
{
    (void)text;
    AUTO_ATTEMPT struct attempt *attempt = attempt_from_row(row);
    if (!attempt)
        return;
    json_object_put(attempt_report(attempt));
    assert_storable(attempt);
}

static void step(struct local_state *state, struct local_event event)
{
    struct local_state next;
    event.now = time(NULL);
    local_copy(&next, state);
    local_step(&next, state, &event);
    local_copy(state, &next);
    for (enum worker worker = 0; worker < WORKER_COUNT; worker++)
        local_due_task(state, worker, event.now);
}

static void obey(struct local_state *state, const json_object *object)
{
    struct order order = order_from_json(object);
    struct assignment assignment = assignment_from_json(json_child(object, "assignment"));
    struct part parts[COPIES_MAX];
    enum wish wishes[COPIES_MAX];
    for (int i = 0; i < state->copy_count; i++) {
        parts[i] = state->copies[i].part;
        wishes[i] = (enum wish)json_object_get_int(json_at(json_child(object, "wishes"), i));
    }
    step(state,
         (struct local_event){LOCAL_EVENT_ORDER, .order = &order, .assignment = &assignment,
                              .parts = parts, .wishes = wishes, .part_count = state->copy_count});
}

static json_object *saved(struct local_attempt *attempt, const char *path)
{
    struct error error;
    assert(state_file_save(attempt, &attempt->state, &error) == 0);
    json_object_put(attempt->details);
    return json_load(path, 1 << 20, &error);
}

/* The agent starts with this state file, and then hears the orders that are under "orders". */
static void read_state_file(const char *text, json_object *file)
{
    struct error error;
    const char *path = fuzz_write(RUNNING_KEY "/state.json", text, strlen(text));
    struct local_attempt attempt = {&agent, RUNNING_KEY, .job_id = 7, .number = 1};
    struct local_attempt restarted = attempt;
    if (state_file_load(&attempt, &error) < 0)
        return;
    step(&attempt.state, (struct local_event){LOCAL_EVENT_RECOVERED, .text = agent.boot_id});
    JSON_FOREACH (order, json_child(file, "orders"))
        obey(&attempt.state, order);
    step(&attempt.state, (struct local_event){.kind = LOCAL_EVENT_QUIET});
    json_object_put(attempt.details);
    attempt.details = NULL; /* they are stored as they came */
    AUTO_JSON json_object *first = saved(&attempt, path);
    assert(state_file_load(&restarted, &error) == 0);
    AUTO_JSON json_object *second = saved(&restarted, path);
    assert(first && json_object_equal(first, second));
}

/* Each input must reach the job, from an environment in the cache or as a copy. */
static void read_inputs(const char *text, json_object *object)
{
    (void)text;
    struct error error;
    AUTO_MANIFEST struct manifest inputs = {0};
    AUTO_MANIFEST struct manifest environments = {0};
    AUTO_MANIFEST struct manifest rest = {0};
    if (manifest_from_json(&inputs, object, &error) < 0)
        return;
    assert(environments_split(&inputs, "/p", json_child(object, "apart"), &environments, &rest,
                              &error) == 0);
    manifest_sort(&environments);
    for (size_t i = 0; i < inputs.count; i++) {
        char full[PATH_MAX];
        assert(manifest_holds(&rest, &inputs.entries[i]) ||
               (path_join(full, "/p", inputs.entries[i].path) &&
                manifest_find(&environments, full + 1)));
    }
}

static void read_venv(const char *text, json_object *unused)
{
    (void)unused;
    char advice[256] = "";
    struct manifest inputs = {.entries = &(struct entry){.path = "env/pyvenv.cfg"}, .count = 1};
    fuzz_write("submit/env/pyvenv.cfg", text, strlen(text));
    if (inputs_lack_python(advice, sizeof advice, &inputs, record, NULL))
        assert(text_after(advice, "the environment env was made from the Python in /"));
}

static const struct {
    char letter;
    bool needs_json;
    void (*read)(const char *text, json_object *json);
} readers[] = {
    {'h', true, read_heartbeat},   {'r', true, read_report}, {'o', true, read_offer},
    {'l', false, read_live_piece}, {'d', true, read_row},    {'s', true, read_state_file},
    {'i', true, read_inputs},      {'v', false, read_venv},
};

static void read_message(char letter, const char *text)
{
    AUTO_JSON json_object *json = json_parse(text, strlen(text), &(struct error){0});
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i].letter == letter && (json || !readers[i].needs_json))
            readers[i].read(text, json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!record)
        prepare_folder();
    start_controller();
    AUTO_FREE char *text = fuzz_text(data, size);
    for (char *rest = text, *message; (message = strsep(&rest, "\f"));)
        if (*message)
            read_message(*message, message + 1);
    stop_controller();
    return 0;
}
