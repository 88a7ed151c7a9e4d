/* Which files on the controller an output may replace. */
#include "tests/unit/record.h"

#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/rival.h"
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

static enum rival rival_at(const struct rivalry *rivalry, const char *path)
{
    return rival_find(rivalry, &(struct entry){(char *)path, .size = 3, .digest = DIGEST_OF_ABC});
}

/* A job as the controller knows it, whose root is "home". */
struct job {
    struct tree tree;
    struct manifest inputs;
    struct rivalry rivalry;
};

static void job_release(struct job *job)
{
    json_object_put((json_object *)job->rivalry.record);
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
    job->rivalry = (struct rivalry){&job->tree, &job->inputs, next_tick(), .record = record};
    assert_false(inputs_list(&listed, record, NULL, &error) ||
                 tree_survey_listed(&job->tree, &listed, NULL, &job->inputs, &error));
}

static void replace(const struct job *job, const char *path, const char *text)
{
    struct entry entry = {.path = (char *)path};
    struct tree tree = {.root = "home", .mark = rival_next_mark(&job->rivalry, &entry)};
    assert_int_equal(rival_at(&job->rivalry, path), RIVAL_NONE);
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
        assert_int_equal(rival_at(&job.rivalry, *path), RIVAL_NONE);
    for (const char **path = (const char *[]){"edited", "made", "reworked", "link", NULL}; *path;
         path++)
        assert_int_equal(rival_at(&job.rivalry, *path), RIVAL_EDITED);
    assert_int_equal(rival_at(&job.rivalry, "same"), RIVAL_SAME);
    job.rivalry.is_late = true;
    assert_int_equal(rival_at(&job.rivalry, "others"), RIVAL_EDITED);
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
        assert_int_equal(rival_at(&second.rivalry, *path), RIVAL_UNSEEN);
    for (const char **path = (const char *[]){"given", "watched", "rerun", "result", NULL}; *path;
         path++)
        assert_int_equal(rival_at(&second.rivalry, *path), RIVAL_NONE);
    assert_int_equal(rival_at(&second.rivalry, "same"), RIVAL_SAME);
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
    rival_renew_time(&later.rivalry, manifest_find(&later.inputs, "touched"));
    run("test home/touched -nt stamp");
    for (const char **path = (const char *[]){"extended", "touched", "made", NULL}; *path; path++) {
        assert_int_equal(rival_at(&implicit.rivalry, *path), RIVAL_EDITED);
        assert_int_equal(rival_at(&named.rivalry, *path), RIVAL_EDITED);
        assert_int_equal(rival_at(&blind.rivalry, *path), RIVAL_EDITED);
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
        assert_int_equal(rival_at(&implicit.rivalry, *path), RIVAL_EDITED);
        assert_int_equal(rival_at(&named.rivalry, *path), RIVAL_NONE);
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
    assert_int_equal(rival_at(&job.rivalry, "edited"), RIVAL_EDITED);
    assert_int_equal(rival_at(&job.rivalry, "cfg"), RIVAL_NONE);
    assert_true(rival_locate(full, &job.rivalry, &(struct entry){.path = "cfg"}));
    assert_contains(full, "/out/cfg");
    assert_false(rival_locate(full, &job.rivalry, &(struct entry){"cfg", .link = "other"}));
    job.tree.user = &user;
    assert_int_equal(rival_at(&job.rivalry, "cfg"), RIVAL_CLOSED);
}

static size_t blocked_at(const struct job *job, const char *path, bool is_folder)
{
    return rival_of_folder(&job->rivalry, &(struct entry){(char *)path, .is_folder = is_folder});
}

TEST(a_folder_and_a_file_do_not_replace_each_other)
{
    AUTO_JOB struct job job = {0};
    run("cd home; mkdir d; touch d/file; ln -s d link; ln -s absent lost");
    begin(&job, ALL_IN IMPLICIT);
    assert_int_equal(rival_at(&job.rivalry, "d"), RIVAL_FOLDER);
    assert_int_equal(rival_find(&job.rivalry, &(struct entry){"d", .link = "a"}), RIVAL_FOLDER);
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
