#include "tests/unit/check.h"

#include <arpa/inet.h>
#include <sys/mman.h>

#include "lib/base/cleanup.h"
#include "lib/config/config.h"

#define HEAD "[cluster]\nController = eros\n"

static struct config config;
static struct error error;

static int read_bytes(const char *text, size_t size)
{
    char path[64];
    AUTO_CLOSE int file = memfd_create("eros.conf", 0);
    assert_int_equal(write(file, text, size), size);
    TEXT_PUT(path, "/proc/self/fd/%d", file);
    config_release(&config);
    return config_read(&config, path, &error);
}

static int read_text(const char *text)
{
    return read_bytes(text, strlen(text));
}

static void assert_refused(const char *text, const char *message)
{
    assert_fails(read_text(text), error, message);
}

TEST(a_bare_section_declares_a_node_that_is_never_woken)
{
    assert_int_equal(read_text(HEAD "[node a]\n[node b]\n"), 0);
    assert_int_equal(config.node_count, 2);
    assert_string_equal(config.listen, "eros");
    assert_int_equal(config.loss_timeout, 10);
    assert_int_equal(config_find_node(&config, "b")->wake.count, 0);
    assert_string_equal(config_find_node(&config, "b")->sleep_command, "");
}

TEST(a_file_as_people_type_it_is_read)
{
    assert_int_equal(
        read_text("\xEF\xBB\xBF[ Cluster ]\r\n\r\n  CONTROLLER: \"eros\" # cloud\r\n"
                  "\tlosstimeout=1 min 30s ; slow VPN\r\n[relay pi]\r\n"
                  "[NODE  a ]\r\nwake = Relay; DIRECT\r\nmac = 02-00-5E-10-00-0A\r\n"
                  "relays =\u00A0pi\r\nbroadcast = 192.168.1.255:7\r\nbusyload = 40 %\r\n"
                  "WakeCommand = echo a#b"),
        0);
    const struct node_config *node = config_find_node(&config, "a");
    assert_string_equal(config.controller, "eros");
    assert_int_equal(config.loss_timeout, 90);
    assert_true(config_find_node(&config, "pi")->relay_only);
    assert_int_equal(node->wake.count, 2);
    assert_int_equal(node->wake.items[0], WAKE_RELAY);
    assert_int_equal(node->wake.items[1], WAKE_DIRECT);
    assert_memory_equal(node->mac.bytes, "\x02\x00\x5e\x10\x00\x0a", MAC_SIZE);
    assert_int_equal(ntohs(node->broadcast.sin_port), 7);
    assert_int_equal(node->busy_load, 40);
    assert_string_equal(node->wake_command, "echo a#b");
}

TEST(quotes_hide_comment_signs_and_are_not_part_of_a_name)
{
    assert_int_equal(read_text("[cluster]\nController\u3000=\u200b'eros' # it's the cloud\n"
                               "StateDir = \"/srv/\uc0c1\ud0dc\"\n[node a] (room=3)\n"
                               "Owners = \"ann\", 'bo' ; don't forget bo\n"
                               "WakeCommand = ssh pi 'on ; echo #1' # twice\n"
                               "SleepCommand=\"sync ; systemctl suspend\"\n"
                               "GpuTest = '/my tests/gpu'\n"),
                     0);
    assert_string_equal(config.controller, "eros");
    assert_string_equal(config.state_dir, "/srv/\uc0c1\ud0dc");
    assert_string_equal(config.nodes->owners, "ann,bo");
    assert_string_equal(config.nodes->wake_command, "ssh pi 'on ; echo #1'");
    assert_string_equal(config.nodes->sleep_command, "sync ; systemctl suspend");
    assert_string_equal(config.nodes->gpu_test, "'/my tests/gpu'");
}

TEST(a_last_number_counts_the_next_smaller_unit)
{
    assert_int_equal(read_text(HEAD "SleepAfter = 1h30\nWakeRetry = 1m30\nMeasureLinks = 1 day 12"),
                     0);
    assert_int_equal(config.sleep_after, 5400);
    assert_int_equal(config.wake_retry, 90);
    assert_int_equal(config.measure_links, 36 * 3600);
}

TEST(a_file_in_another_form_is_told_so)
{
    assert_refused("# Ours\r[cluster]\rController = eros\r", ":1: the lines end in carriage");
    assert_int_equal(read_bytes("\xff\xfe#\0\n\0[\0", 8), -1);
    assert_contains(error.text, ":1: it has NUL bytes, as UTF-16 does");
    assert_fails(config_read(&config, "/", &error), error, "Is a directory");
}

TEST(the_file_is_not_sought_beside_a_configless_copy)
{
    static const char *const cases[][2] = {
        {"/opt/slurm/slurm.conf", "/opt/slurm/eros.conf"},
        {"/var/spool/slurmd/conf-cache/slurm.conf", "/etc/slurm/eros.conf"},
        {"/run/slurm/conf/slurm.conf", "/etc/slurm/eros.conf"},
        {"/proc/7/fd/4", "/etc/slurm/eros.conf"}};
    char path[PATH_MAX];
    unsetenv("EROS_CONF");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("SLURM_CONF", cases[i][0], true);
        config_path(path);
        assert_string_equal(path, cases[i][1]);
    }
}

TEST(a_mistake_is_named_with_its_line)
{
    assert_refused(HEAD "LossTimeout = soon\n", ":3: LossTimeout cannot be 'soon'; give a");
    assert_refused(HEAD "\nLosTimeout = 5\n", ":4: unknown key 'LosTimeout'");
    assert_refused(HEAD "[nodes a]\n", ":3: unknown section 'nodes'");
    assert_refused(HEAD "[node a b]\n", ":3: 'a b' is not a node name");
    assert_refused(HEAD "Port 6820\n", ":3: expected 'Key = Value'");
    assert_refused(HEAD "StateDir = state\n", ":3: StateDir cannot be 'state'");
    assert_refused(HEAD "[node a]\nMac = 02:00:5e:10:00\n", ":4: Mac cannot be");
    assert_refused(HEAD "[relay a]\nWake = direct\n", ":4: a [relay] section takes no keys");
    assert_refused(HEAD "[node a] Wake = direct\n", ":3: a key follows the section's name");
    assert_refused(HEAD "Listen = eros:6820\n", ":3: Listen cannot be 'eros:6820'; give one host");
    assert_refused(HEAD "[node a]\nOwners = \u201cann\u201d\n", "starts with a curly quote");
    assert_refused("[node a]\n", "add 'Controller = HOST'");
}

TEST(a_wake_method_needs_its_keys)
{
    assert_refused(HEAD "[node a]\nWake = direct\n", ":3: [node a]: 'Wake = direct' needs the key");
    assert_refused(HEAD "[node a]\nWake = command\n", "needs the key WakeCommand");
    assert_refused(HEAD "[node a]\nWake = relay\nMac = 0200.5e10.0001\n", "needs the key Relays");
    assert_refused(HEAD "[node a]\nRelays = pi\n", "its relay pi has no");
}

TEST(only_a_comment_may_be_too_long)
{
    char text[1024];
    TEXT_PUT(text, HEAD "Port = 7 # %0400d\n; %0400d\nLossTimeout = 3\n", 0, 0);
    assert_int_equal(read_text(text), 0);
    assert_int_equal(config.port, 7);
    assert_int_equal(config.loss_timeout, 3);
    TEXT_PUT(text, HEAD "Listen = %0400d\n", 0);
    assert_refused(text, ":3: the line is longer than");
}

static bool is_quiet(const char *text, int hour, int minute)
{
    struct hours hours;
    assert_int_equal(hours_parse(text, &hours, &(struct error){0}), 0);
    return hours_include(&hours, ((20000L * 24 + hour) * 60 + minute) * 60);
}

TEST(quiet_hours_may_cross_midnight)
{
    static const char *const spellings[] = {"22:00-07:00", "22-7", "10 PM to 7am", "22.00 ~ 7.00",
                                            "22:00-24:00, 0:00-7:00"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_false(is_quiet(spellings[i], 21, 59));
        assert_true(is_quiet(spellings[i], 22, 0));
        assert_true(is_quiet(spellings[i], 0, 0));
        assert_true(is_quiet(spellings[i], 6, 59));
        assert_false(is_quiet(spellings[i], 7, 0));
    }
    assert_true(is_quiet("12am-12pm", 0, 0));
    assert_false(is_quiet("12am-12pm", 12, 0));
}

TEST(ambiguous_hours_are_refused)
{
    static const char *const spellings[] = {"9-5pm", "7-7", "22:5-7", "25-3", "13pm-2am", "22"};
    struct hours hours;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_int_equal(hours_parse(spellings[i], &hours, &(struct error){0}), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bare_section_declares_a_node_that_is_never_woken),
        cmocka_unit_test(a_file_as_people_type_it_is_read),
        cmocka_unit_test(quotes_hide_comment_signs_and_are_not_part_of_a_name),
        cmocka_unit_test(a_last_number_counts_the_next_smaller_unit),
        cmocka_unit_test(a_file_in_another_form_is_told_so),
        cmocka_unit_test(the_file_is_not_sought_beside_a_configless_copy),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(a_wake_method_needs_its_keys),
        cmocka_unit_test(only_a_comment_may_be_too_long),
        cmocka_unit_test(quiet_hours_may_cross_midnight),
        cmocka_unit_test(ambiguous_hours_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
