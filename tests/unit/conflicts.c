/* Which files on the controller an output may replace. */
#include "tests/unit/record.h"

#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/conflict.h"
#include "lib/stage/travel.h"

static void deliver(const struct tree *tree, const char *path, const char *text)
{
    AUTO_BATCH struct batch batch = {0};
    struct entry entry = {(char *)path, .mode = 0644};
    digest_of(entry.digest, text, strlen(text));
    assert_false(blobs_add_bytes(STORE, text, strlen(text), &batch, &error) ||
                 batch_commit(&batch, &error) ||
                 tree_publish(tree, &entry, STORE, &batch, &error) || batch_commit(&batch, &error));
}

static enum conflict conflict_at(const struct destination *destination, const char *path)
{
    return conflict_find(destination,
                         &(struct entry){(char *)path, .size = 3, .digest = DIGEST_OF_ABC});
}

/* A job as the controller knows it, whose root is "home". */
struct job {
    struct tree tree;
    struct manifest inputs;
    struct destination destination;
};

static void job_release(struct job *job)
{
    json_object_put((json_object *)job->destination.record);
    manifest_release(&job->inputs);
}

#define AUTO_JOB AUTO(job_release)
#define NAMED "'outputs':['.']"
#define ALL_IN IN_HOME "'inputs':['.'],"

static void begin(struct job *job, const char *keys)
{
    AUTO_MANIFEST struct manifest listed = {0};
    json_object *record = record_of(keys);
    job->tree.root = job_root(record);
    job->destination =
        (struct destination){&job->tree, &job->inputs, next_tick(), .record = record};
    assert_false(inputs_list(&listed, record, NULL, &error) ||
                 tree_survey_listed(&job->tree, &listed, NULL, &job->inputs, &error));
}

static void replace(const struct job *job, const char *path, const char *text)
{
    struct entry entry = {.path = (char *)path};
    struct tree tree = {.root = "home", .mark = mark_for_replacement(&job->destination, &entry)};
    assert_int_equal(conflict_at(&job->destination, path), CONFLICT_NONE);
    deliver(&tree, path, text);
}

TEST(an_output_replaces_old_files_and_deliveries_but_no_edit)
{
    AUTO_JOB struct job job = {0};
    run("cd home; echo old | tee old input >edited");
    begin(&job, IN_HOME "'inputs':['input']," NAMED);
    deliver(&job.tree, "others", "new");
    deliver(&job.tree, "reworked", "new");
    assert_false(tree_publish_link(&job.tree, &(struct entry){"latest", .link = "old"}, &error));
    run("cd home; echo new | tee edited >made; printf NEW 1<>reworked; printf abc >same; "
        "chmod 600 input; ln -s old link");
    for (const char **path = (const char *[]){"absent", "old", "input", "others", "latest", NULL};
         *path; path++)
        assert_int_equal(conflict_at(&job.destination, *path), CONFLICT_NONE);
    for (const char **path = (const char *[]){"edited", "made", "reworked", "link", NULL}; *path;
         path++)
        assert_int_equal(conflict_at(&job.destination, *path), CONFLICT_EDITED);
    assert_int_equal(conflict_at(&job.destination, "same"), CONFLICT_SAME);
    job.destination.is_late = true;
    assert_int_equal(conflict_at(&job.destination, "others"), CONFLICT_EDITED);
}

TEST(an_implicit_output_replaces_what_did_not_travel_only_if_it_is_all_of_jobs)
{
    AUTO_JOB struct job first = {0};
    AUTO_JOB struct job second = {0};
    run("cd home; echo old | tee own extended watched >given; printf abc >same");
    deliver(&(struct tree){.root = "home"}, "rerun", "first");
    begin(&first, ALL_IN IMPLICIT);
    replace(&first, "extended", "old and more");
    replace(&first, "rerun", "second");
    replace(&first, "result", "first");
    replace(&first, "reworked", "first");
    run("echo more >>home/reworked");
    begin(&second, IN_HOME "'inputs':['given'],'live':['watched']," IMPLICIT);
    for (const char **path = (const char *[]){"own", "extended", "reworked", NULL}; *path; path++)
        assert_int_equal(conflict_at(&second.destination, *path), CONFLICT_UNSEEN);
    for (const char **path = (const char *[]){"given", "watched", "rerun", "result", NULL}; *path;
         path++)
        assert_int_equal(conflict_at(&second.destination, *path), CONFLICT_NONE);
    assert_int_equal(conflict_at(&second.destination, "same"), CONFLICT_SAME);
}

TEST(another_jobs_delivery_hides_no_edit)
{
    AUTO_JOB struct job implicit = {0};
    AUTO_JOB struct job named = {0};
    AUTO_JOB struct job blind = {0};
    AUTO_JOB struct job later = {0};
    run("cd home; echo old | tee extended >touched");
    begin(&implicit, ALL_IN IMPLICIT);
    begin(&named, ALL_IN NAMED);
    begin(&blind, IN_HOME NAMED);
    run("cd home; echo edit | tee -a extended touched >made");
    begin(&later, ALL_IN IMPLICIT);
    replace(&later, "extended", "old, edit and more");
    replace(&later, "made", "edit and more");
    destination_renew_time(&later.destination, manifest_find(&later.inputs, "touched"));
    run("test home/touched -nt stamp");
    for (const char **path = (const char *[]){"extended", "touched", "made", NULL}; *path; path++) {
        assert_int_equal(conflict_at(&implicit.destination, *path), CONFLICT_EDITED);
        assert_int_equal(conflict_at(&named.destination, *path), CONFLICT_EDITED);
        assert_int_equal(conflict_at(&blind.destination, *path), CONFLICT_EDITED);
    }
}

TEST(among_its_inputs_only_a_named_output_replaces_that_of_a_job_beside_it)
{
    AUTO_JOB struct job quick = {0};
    AUTO_JOB struct job implicit = {0};
    AUTO_JOB struct job named = {0};
    run("echo head >home/users");
    deliver(&(struct tree){.root = "home"}, "jobs", "head");
    begin(&quick, ALL_IN IMPLICIT);
    begin(&implicit, ALL_IN IMPLICIT);
    begin(&named, ALL_IN NAMED);
    for (const char **path = (const char *[]){"users", "jobs", "new", NULL}; *path; path++) {
        replace(&quick, *path, "a row");
        assert_int_equal(conflict_at(&implicit.destination, *path), CONFLICT_EDITED);
        assert_int_equal(conflict_at(&named.destination, *path), CONFLICT_NONE);
    }
}

TEST(a_followed_link_is_judged_by_its_file)
{
    need_root();
    char full[PATH_MAX];
    AUTO_JOB struct job job = {0};
    run("mkdir -m 755 out; for f in cfg edited; do echo old >out/$f; ln -s ../out/$f home; done");
    begin(&job, ALL_IN IMPLICIT);
    run("echo edit >>home/edited");
    assert_int_equal(conflict_at(&job.destination, "edited"), CONFLICT_EDITED);
    assert_int_equal(conflict_at(&job.destination, "cfg"), CONFLICT_NONE);
    assert_true(destination_path(full, &job.destination, &(struct entry){.path = "cfg"}));
    assert_contains(full, "/out/cfg");
    assert_false(destination_path(full, &job.destination, &(struct entry){"cfg", .link = "other"}));
    job.tree.user = &user;
    assert_int_equal(conflict_at(&job.destination, "cfg"), CONFLICT_CLOSED);
}

static size_t blocked_at(const struct job *job, const char *path, bool is_folder)
{
    return conflict_of_folder(&job->destination,
                              &(struct entry){(char *)path, .is_folder = is_folder});
}

TEST(a_folder_and_a_file_do_not_replace_each_other)
{
    AUTO_JOB struct job job = {0};
    run("cd home; mkdir d; touch d/file; ln -s d link; ln -s absent lost");
    begin(&job, ALL_IN IMPLICIT);
    assert_int_equal(conflict_at(&job.destination, "d"), CONFLICT_FOLDER);
    assert_int_equal(conflict_find(&job.destination, &(struct entry){"d", .link = "a"}),
                     CONFLICT_FOLDER);
    assert_int_equal(blocked_at(&job, "d/file", true), strlen("d/file"));
    assert_int_equal(blocked_at(&job, "d/file/a/b", false), strlen("d/file"));
    assert_int_equal(blocked_at(&job, "lost/a", false), strlen("lost"));
    assert_int_equal(blocked_at(&job, "d/file", false), 0);
    assert_int_equal(blocked_at(&job, "link/new/a", true), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_output_replaces_old_files_and_deliveries_but_no_edit),
        IN_FOLDER(an_implicit_output_replaces_what_did_not_travel_only_if_it_is_all_of_jobs),
        IN_FOLDER(another_jobs_delivery_hides_no_edit),
        IN_FOLDER(among_its_inputs_only_a_named_output_replaces_that_of_a_job_beside_it),
        IN_FOLDER(a_followed_link_is_judged_by_its_file),
        IN_FOLDER(a_folder_and_a_file_do_not_replace_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
