#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#undef fail

#include <arpa/inet.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "plan/config.h"

#define HEAD "[cluster]\nController = eros\n"

static struct config config;
static struct error error;

static int read_text(const char *text)
{
    char path[64];
    AUTO_CLOSE int file = memfd_create("eros.conf", 0);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    TEXT_PUT(path, "/proc/self/fd/%d", file);
    config_release(&config);
    return config_read(&config, path, &error);
}

static void assert_refused(const char *text, const char *message)
{
    assert_int_equal(read_text(text), -1);
    if (!strstr(error.text, message))
        assert_string_equal(error.text, message);
}

static void a_bare_section_declares_a_node_that_is_never_woken(void **state)
{
    (void)state;
    assert_int_equal(read_text(HEAD "[node a]\n[node b]\n"), 0);
    assert_int_equal(config.node_count, 2);
    assert_string_equal(config.listen, "eros");
    assert_int_equal(config.loss_timeout, 10);
    assert_int_equal(config_find_node(&config, "b")->wake.count, 0);
    assert_string_equal(config_find_node(&config, "b")->sleep_command, "");
}

static void a_file_as_people_type_it_is_read(void **state)
{
    (void)state;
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

static void a_mistake_is_named_with_its_line(void **state)
{
    (void)state;
    assert_refused(HEAD "LossTimeout = soon\n", ":3: LossTimeout cannot be 'soon'; give a");
    assert_refused(HEAD "\nLosTimeout = 5\n", ":4: unknown key 'LosTimeout'");
    assert_refused(HEAD "[nodes a]\n", ":3: unknown section 'nodes'");
    assert_refused(HEAD "[node a b]\n", ":3: 'a b' is not a node name");
    assert_refused(HEAD "Port 6820\n", ":3: expected 'Key = Value'");
    assert_refused(HEAD "StateDir = state\n", ":3: StateDir cannot be 'state'");
    assert_refused(HEAD "[node a]\nMac = 02:00:5e:10:00\n", ":4: Mac cannot be");
    assert_refused(HEAD "[relay a]\nWake = direct\n", ":4: a [relay] section takes no keys");
    assert_refused("[node a]\n", "add 'Controller = HOST'");
}

static void a_wake_method_needs_its_keys(void **state)
{
    (void)state;
    assert_refused(HEAD "[node a]\nWake = direct\n", ":3: [node a]: 'Wake = direct' needs the key");
    assert_refused(HEAD "[node a]\nWake = command\n", "needs the key WakeCommand");
    assert_refused(HEAD "[node a]\nWake = relay\nMac = 0200.5e10.0001\n", "needs the key Relays");
    assert_refused(HEAD "[node a]\nRelays = pi\n", "its relay pi has no");
}

static void only_a_comment_may_be_too_long(void **state)
{
    (void)state;
    char text[1024];
    TEXT_PUT(text, HEAD "Port = 7 # %0400d\nLossTimeout = 3\n", 0);
    assert_int_equal(read_text(text), 0);
    assert_int_equal(config.port, 7);
    assert_int_equal(config.loss_timeout, 3);
    TEXT_PUT(text, HEAD "Listen = %0400d\n", 0);
    assert_refused(text, ":3: the line is longer than");
}

static bool is_quiet(const char *text, int hour, int minute)
{
    struct hours hours;
    assert_true(hours_parse(text, &hours));
    return hours_include(&hours, ((20000L * 24 + hour) * 60 + minute) * 60);
}

static void quiet_hours_may_cross_midnight(void **state)
{
    (void)state;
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

static void ambiguous_hours_are_refused(void **state)
{
    (void)state;
    static const char *const spellings[] = {"9-5pm", "7-7", "22:5-7", "25-3", "13pm-2am", "22"};
    struct hours hours;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_false(hours_parse(spellings[i], &hours));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bare_section_declares_a_node_that_is_never_woken),
        cmocka_unit_test(a_file_as_people_type_it_is_read),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(a_wake_method_needs_its_keys),
        cmocka_unit_test(only_a_comment_may_be_too_long),
        cmocka_unit_test(quiet_hours_may_cross_midnight),
        cmocka_unit_test(ambiguous_hours_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
