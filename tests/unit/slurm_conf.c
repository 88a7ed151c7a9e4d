/* Reading slurm.conf, merging our settings into it, and taking them out again. */
#include "check.h"

#include "cli/admin/merge.h"
#include "cli/admin/ports.h"
#include "lib/base/cleanup.h"
#include "lib/base/file.h"

#define EXAMPLES "usr/slurm-eros/examples"
#define SOUND "SelectType=select/cons_tres\n"

static char folder[] = "/tmp/eros-slurm-conf-XXXXXX";
static struct conf_files conf;
static struct error error;
static char notes[2048];

static void put(const char *path, const char *text)
{
    assert_int_equal(file_replace(path, text, strlen(text), 0644, &error), 0);
}

static int enter_folder(void **state)
{
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) < 0 || folder_create(EXAMPLES, 0755, &error) < 0)
        return -1;
    put(EXAMPLES "/slurm.conf.eros",
        "PluginDir=/lib/slurm:/lib/slurm-eros\nJobSubmitPlugins=eros\nNodeFeaturesPlugins=eros\n"
        "SelectType=select/cons_tres\nGresTypes=gpu\nReturnToService=1\n"
        "SchedulerParameters=sched_interval=1,bf_interval=1\n");
    put(EXAMPLES "/slurm-wake.conf.eros", "ResumeProgram=/x/slurm-eros/eros-resume\n"
                                          "SuspendProgram=/x/slurm-eros/eros-suspend\n"
                                          "SuspendTime=1000000000\n");
    return 0;
}

static int leave_folder(void **state)
{
    (void)state;
    conf_release(&conf);
    return folder_remove(folder, &error);
}

static int load(const char *text)
{
    put("slurm.conf", text);
    conf_release(&conf);
    return conf_read(&conf, "slurm.conf", &error);
}

static int enable(enum power_save power_save)
{
    *notes = '\0';
    AUTO_FCLOSE FILE *out = fmemopen(notes, sizeof notes, "w");
    return conf_merge(&conf, EXAMPLES, power_save, out, &error);
}

static int disable(void)
{
    *notes = '\0';
    AUTO_FCLOSE FILE *out = fmemopen(notes, sizeof notes, "w");
    return conf_unmerge(&conf, out, &error);
}

static void load_and_enable(const char *text)
{
    assert_int_equal(load(text), 0);
    assert_int_equal(enable(POWER_SAVE_LEAVE), 0);
}

static void assert_disabling_restores(void)
{
    assert_int_equal(disable(), 0);
    for (int i = 0; i < conf.file_count; i++)
        assert_string_equal(conf.files[i].text, conf.files[i].original);
}

static void edit(const char *old, const char *new)
{
    const char *found = strstr(conf.files->text, old);
    assert_non_null(found);
    size_t start = (size_t)(found - conf.files->text);
    assert_int_equal(conf_splice(&conf, conf.files, start, start + strlen(old), new, &error), 0);
}

TEST(reads_as_slurm_does)
{
    put("alpha.conf", "b = \"two words\" c=x\\#y # d=4\n");
    assert_int_equal(load("ClusterName=Alpha\nA=0\na=1,\\ # why\n2\r\ninclude %c.conf\n"
                          "PartitionName=p \\\n SuspendTime=5\n"),
                     0);
    assert_string_equal(conf_value(&conf, "A"), "1,2");
    assert_string_equal(conf_value(&conf, "B"), "two words");
    assert_string_equal(conf_value(&conf, "C"), "x#y");
    assert_null(conf_value(&conf, "D"));
    assert_null(conf_value(&conf, "SuspendTime"));
    assert_int_equal(conf_find(&conf, "PartitionName")->line, 6);
}

TEST(names_what_it_cannot_read)
{
    assert_fails(load("A=1\nB=x, y\n"), error, "slurm.conf:2: expected Key=Value, not 'y'");
    assert_fails(load("\nInclude gone.conf\n"), error, "slurm.conf:2: cannot read gone.conf");
    assert_fails(load("Include slurm.conf\n"), error, "includes itself");
    assert_fails(load("\xEF\xBB\xBFX=1\n"), error, "byte order mark");
    assert_fails(load("# a\rA=1\r"), error, "CR alone");
}

TEST(every_spelling_keeps_lua_and_is_restored)
{
    static const char *const spellings[] = {
        "JobSubmitPlugins=lua\n",
        "JobSubmitPlugins=lua",
        "A=1\r\nJobSubmitPlugins=lua\r\n",
        "A=1\r\nJobSubmitPlugins=lua",
        "  jobsubmitplugins = lua   # the site's rules\n\n\n",
        "JOBSUBMITPLUGINS=\"lua\" ReturnToService=2\n",
        "JobSubmitPlugins=\\\nl\\ # odd\nua\n",
        "JobSubmitPlugins=throttle\nJobSubmitPlugins=lua\n#JobSubmitPlugins=x\n",
        "JobSubmitPlugins=lua\nNodeName=a \\\n",
        "JobSubmitPlugins=lua\nNodeName=a \\",
        "Include site.conf\n",
    };
    put("site.conf", "JobSubmitPlugins=lua\nSelectType=select/cons_res");
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        load_and_enable(spellings[i]);
        assert_string_equal(conf_value(&conf, "JobSubmitPlugins"), "eros_first,lua,eros");
        assert_string_equal(conf_value(&conf, "PluginDir"), "/lib/slurm:/lib/slurm-eros");
        assert_string_equal(conf_value(&conf, "ReturnToService"), "1");
        AUTO_FREE char *once = strdup(conf.files->text);
        assert_int_equal(enable(POWER_SAVE_LEAVE), 0);
        assert_string_equal(conf.files->text, once);
        assert_disabling_restores();
        assert_disabling_restores();
    }
}

TEST(lists_keep_the_admins_items)
{
    load_and_enable(SOUND "PluginDir=/opt/slurm/lib\nNodeFeaturesPlugins=node_features/helpers\n"
                          "SchedulerParameters=defer,\\\nSCHED_INTERVAL=30\nGresTypes=mps,gpu\n"
                          "JobSubmitPlugins=\"\"\n");
    assert_string_equal(conf_value(&conf, "PluginDir"), "/opt/slurm/lib:/lib/slurm-eros");
    assert_string_equal(conf_value(&conf, "NodeFeaturesPlugins"), "node_features/helpers,eros");
    assert_string_equal(conf_value(&conf, "SchedulerParameters"),
                        "defer,SCHED_INTERVAL=30,bf_interval=1");
    assert_string_equal(conf_value(&conf, "GresTypes"), "mps,gpu");
    assert_string_equal(conf_value(&conf, "JobSubmitPlugins"), "eros");
    assert_disabling_restores();
}

TEST(added_lines_end_as_the_files_do)
{
    load_and_enable("A=1\r\n");
    for (const char *at = conf.files->text; (at = strchr(at, '\n')); at++)
        assert_int_equal(at[-1], '\r');
}

TEST(edits_made_since_are_kept)
{
    load_and_enable(SOUND "JobSubmitPlugins=lua\nReturnToService=2\n");
    edit(",lua,eros", ",lua,eros,throttle");
    edit("ReturnToService=1", "ReturnToService=0\nKillWait=5");
    edit("bf_interval=1\n", "bf_interval=1,defer\n");
    edit(":/lib/slurm-eros\n", ":/lib/slurm-eros:/site\n");
    assert_int_equal(disable(), 0);
    assert_string_equal(conf.files->text,
                        SOUND "JobSubmitPlugins=lua,throttle\nReturnToService=0\nKillWait=5\n"
                              "PluginDir=/lib/slurm:/site\nSchedulerParameters=defer\n");
    assert_contains(notes, "ReturnToService=0 stays");
}

TEST(lines_added_below_ours_stay_on_their_own)
{
    load_and_enable("A=1");
    edit("newline\n", "newline\nNodeName=b\n");
    assert_int_equal(disable(), 0);
    assert_string_equal(conf.files->text, "A=1\nNodeName=b\n");
}

TEST(power_save_programs_are_replaced_only_when_asked)
{
    load_and_enable(SOUND "ResumeProgram=\"/site/on\\#1 now\"\nSuspendTime=600\n");
    assert_string_equal(conf_value(&conf, "ResumeProgram"), "/site/on#1 now");
    assert_string_equal(conf_value(&conf, "SuspendTime"), "600");
    assert_contains(notes, "SuspendExcNodes");
    assert_fails(enable(POWER_SAVE_ADD), error, "slurm.conf:2: ResumeProgram is /site/on");
    assert_int_equal(enable(POWER_SAVE_REPLACE), 0);
    assert_string_equal(conf_value(&conf, "ResumeProgram"), "/x/slurm-eros/eros-resume");
    assert_int_equal(enable(POWER_SAVE_ADD), 0);
    assert_disabling_restores();
}

TEST(leaving_select_linear_is_warned_of_or_refused)
{
    load_and_enable("SelectType=select/linear\n");
    assert_contains(notes, "drops all jobs");
    assert_disabling_restores();
    assert_contains(notes, "drops all jobs");
    load_and_enable("SelectType=select/cons_res\n");
    assert_string_equal(notes, "");
    assert_int_equal(load("SelectTypeParameters=CR_Memory\n"), 0);
    assert_fails(enable(POWER_SAVE_LEAVE), error, "slurm.conf:1: slurm-eros needs");
}

#define INCLUDES "Include " EXAMPLES "/slurm.conf.eros\nInclude " EXAMPLES "/slurm-wake.conf.eros\n"

TEST(include_lines_count_as_enabled_and_are_removed)
{
    load_and_enable(SOUND "GresTypes=gpu\n" INCLUDES "A=1\n");
    assert_string_equal(conf.files->text, conf.files->original);
    assert_int_equal(disable(), 0);
    assert_string_equal(conf.files->text, SOUND "GresTypes=gpu\nA=1\n");

    load_and_enable(INCLUDES "JobSubmitPlugins=lua\n");
    assert_string_equal(conf_value(&conf, "JobSubmitPlugins"), "eros_first,lua,eros");
    assert_int_equal(disable(), 0);
    assert_string_equal(conf.files->text, SOUND "GresTypes=gpu\nJobSubmitPlugins=lua\n");
    for (int i = 1; i < conf.file_count; i++)
        assert_string_equal(conf.files[i].text, conf.files[i].original);
}

TEST(an_include_of_an_uninstalled_copy_can_be_removed)
{
    assert_int_equal(load("A=1\nInclude /gone/slurm-eros/examples/slurm.conf.eros\n"), 0);
    assert_fails(enable(POWER_SAVE_LEAVE), error, "is gone");
    assert_int_equal(disable(), 0);
    assert_string_equal(conf.files->text, "A=1\n");
}

TEST(values_merged_by_hand_are_removed)
{
    assert_int_equal(
        load("PluginDir=/a/slurm-eros/:/a/slurm\nJobSubmitPlugins=eros_first,job_submit/eros,lua\n"
             "NodeFeaturesPlugins=eros\nResumeProgram=/x/slurm-eros/eros-resume\n"
             "SuspendTime=1000000000\n"),
        0);
    assert_int_equal(disable(), 0);
    assert_string_equal(conf.files->text, "PluginDir=/a/slurm\nJobSubmitPlugins=lua\n");
}

TEST(a_record_that_cannot_be_read_is_named)
{
    assert_int_equal(load("#eros-undo/2 A \"1\"\n"), 0);
    assert_fails(disable(), error, "cannot read '#eros-undo/2 A \"1\"'");
    assert_int_equal(load("#eros-undo/1 A \"1\" \"2\n"), 0);
    assert_fails(disable(), error, "cannot read");
}

/* The lines that a new eros.conf gets, or the error. */
static const char *ports_for(const char *slurm_conf)
{
    static char lines[128];
    assert_int_equal(load(slurm_conf), 0);
    *lines = '\0';
    AUTO_FCLOSE FILE *out = fmemopen(lines, sizeof lines, "w");
    AUTO_FCLOSE FILE *note_stream = fmemopen(notes, sizeof notes, "w");
    return ports_choose(out, &conf, note_stream, &error) == 0 ? lines : error.text;
}

TEST(our_ports_avoid_slurms_and_each_other)
{
    assert_string_equal(ports_for(SOUND), "");
    assert_string_equal(ports_for("SlurmctldPort=6820-6829\n"), "LinkPort = 6830\n");
    assert_contains(notes, "SlurmctldPort");
    assert_string_equal(ports_for("slurmdport=6822\nSrunPortRange=6824-7000\n"),
                        "LinkPort = 7001\n");
    assert_string_equal(ports_for("SlurmctldPort=290\n"), "Port = 292\n");
    assert_string_equal(ports_for("SlurmctldPort=280-299\n"), "Port = 300\nPeerPort = 301\n");
    assert_contains(ports_for("SlurmctldPort=1-1023\n"), "no port up to 1023 for Port");
}

TEST(a_clash_in_the_admins_own_eros_conf_is_named)
{
    assert_int_equal(load("SlurmctldPort=6820\n"), 0);
    AUTO_FCLOSE FILE *note_stream = fmemopen(notes, sizeof notes, "w");
    static const struct config config = {.port = 6820, .peer_port = 291, .link_port = 6821};
    assert_int_equal(ports_review(&config, &conf, note_stream, &error), 0);
    fflush(note_stream);
    assert_contains(notes, "Port 6820 clashes with Slurm's SlurmctldPort. Set 'Port = 6823'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_as_slurm_does),
        cmocka_unit_test(names_what_it_cannot_read),
        cmocka_unit_test(every_spelling_keeps_lua_and_is_restored),
        cmocka_unit_test(lists_keep_the_admins_items),
        cmocka_unit_test(added_lines_end_as_the_files_do),
        cmocka_unit_test(edits_made_since_are_kept),
        cmocka_unit_test(lines_added_below_ours_stay_on_their_own),
        cmocka_unit_test(power_save_programs_are_replaced_only_when_asked),
        cmocka_unit_test(leaving_select_linear_is_warned_of_or_refused),
        cmocka_unit_test(include_lines_count_as_enabled_and_are_removed),
        cmocka_unit_test(an_include_of_an_uninstalled_copy_can_be_removed),
        cmocka_unit_test(values_merged_by_hand_are_removed),
        cmocka_unit_test(a_record_that_cannot_be_read_is_named),
        cmocka_unit_test(our_ports_avoid_slurms_and_each_other),
        cmocka_unit_test(a_clash_in_the_admins_own_eros_conf_is_named),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
