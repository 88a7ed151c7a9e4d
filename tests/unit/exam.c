/* The faults that the sandbox cannot have, or that would take it long. See also doctor.bats. */
#include "cli/doctor/exam.h"

#include "tests/unit/check.h"

static struct node_config node = {
    .name = "n1", .wake = {1, {WAKE_DIRECT}}, .mac = {true, {2, 0, 0, 0, 0, 1}}};
static const struct config config = {
    .port = 6820, .peer_port = 291, .wake_timeout = 120, .nodes = &node, .node_count = 1};

/* json-c takes single quotes. The report's entry for one check lasts until the next call. */
static const char *examine(const char *check, const char *text)
{
    static json_object *report;
    struct error error;
    AUTO_JSON json_object *evidence = json_parse(text, strlen(text), &error);
    assert_non_null(evidence);
    json_object_put(report);
    report = exam_run(&config, evidence);
    JSON_FOREACH (entry, json_child(report, "checks")) {
        JSON_FOREACH (finding, json_child(entry, "findings"))
            assert_string_not_equal(json_text(finding, "fix"), "");
        if (text_equal(json_text(entry, "check"), check))
            return json_line(entry);
    }
    return "no such check";
}

#define OK "\"result\":\"ok\""
#define WARN "\"result\":\"warn\""
#define FAIL "\"result\":\"fail\""
#define NODE(rest) "{'name':'n1','role':'node','skew':0," rest "}"
#define CONTROLLER(facts) "{'name':'c','role':'controller','skew':0,'facts':{" facts "}}"
#define CARD(address, wake)                                                                        \
    "'interfaces':[{'name':'eno1','mac':'02:00:00:00:00:01','address':'" address "',"              \
    "'netmask':'255.255.255.0','wake_on_lan':'" wake "'}]"

static void assert_finds(const char *check, const char *evidence, const char *result,
                         const char *part)
{
    const char *entry = examine(check, evidence);
    assert_contains(entry, result);
    assert_contains(entry, part);
}

TEST(a_check_with_nothing_to_look_at_is_not_passed)
{
    assert_finds("clocks", "{}", "\"result\":\"skipped\"", "No host");
}

TEST(wake_on_lan_must_be_armed)
{
    assert_finds("wake", "{'hosts':[" NODE("'facts':{" CARD("10.0.0.2", "off") "}") "]}", FAIL,
                 "ethtool -s eno1 wol g");
    assert_finds("wake", "{'hosts':[" NODE("'facts':{" CARD("10.0.0.2", "on") "}") "]}", OK, "");
}

TEST(a_broadcast_needs_a_sender_on_the_lan_but_a_forwarded_port_does_not)
{
    const char *apart = "{'hosts':[" NODE("'facts':{" CARD("10.0.0.2", "on") "}") "," CONTROLLER(
        CARD("10.0.1.2", "on")) "]}";
    const char *together = "{'hosts':[" NODE("'facts':{" CARD("10.0.0.2", "on") "}") "," CONTROLLER(
        CARD("10.0.0.3", "on")) "]}";
    node.broadcast.sin_addr.s_addr = htonl(0x0a0000ff);
    assert_finds("wake", apart, FAIL, "not on its LAN");
    assert_finds("wake", together, OK, "");
    node.broadcast.sin_addr.s_addr = htonl(0xc0000207);
    assert_finds("wake", apart, OK, "");
}

TEST(a_setting_that_is_mended_only_in_the_file_asks_for_a_restart)
{
    assert_finds("slurm.conf",
                 "{'running':{'ReturnToService':'2'},'hosts':[" CONTROLLER(
                     "'slurm':{'settings':{'ReturnToService':'1'}}") "]}",
                 "In the running slurmctld, ReturnToService=2", "right already; restart");
}

TEST(hosts_with_one_problem_share_a_finding)
{
    assert_finds(
        "clocks",
        "{'hosts':[{'name':'a','skew':-20},{'name':'b','skew':-20},{'name':'c','skew':3}]}", WARN,
        "\"hosts\":[\"a\",\"b\"],\"problem\":\"Its clock is 20 s behind");
}

TEST(a_refusal_from_an_unknown_address_is_only_a_warning)
{
    assert_finds("munge", "{'refusals':[{'address':'192.0.2.9','reason':'Invalid credential'}]}",
                 WARN, "192.0.2.9");
}

TEST(another_release_and_an_agent_too_old_to_answer_are_warnings)
{
    assert_finds(
        "install",
        "{'hosts':[" NODE("'facts':{'release':'0.1'}") "," CONTROLLER("'release':'0.2'") "]}", WARN,
        "slurm-eros 0.1, and the controller 0.2");
    assert_finds("daemons", "{'hosts':[{'name':'n1','role':'node','state':'on'}]}", WARN,
                 "upgrade slurm-eros");
}

TEST(a_loopback_listener_is_blamed_for_an_unheard_node)
{
    assert_finds("network",
                 "{'listen':{'address':'127.0.1.1'},'hosts':[{'name':'n1','absent':true}]}", FAIL,
                 "Set Listen");
}

TEST(the_states_that_need_an_admin_are_failures)
{
    assert_finds("install", "{'hosts':[" NODE("'state':'disk_full'") "]}", FAIL, "disk is full");
    assert_finds("slurm.conf", "{'hosts':[" NODE("'state':'slurmd_invalid'") "]}", FAIL,
                 "slurmd -C");
    assert_finds("eros.conf", "{'disabled':true}", FAIL, "eros enable");
}

TEST(a_port_that_users_can_take_is_a_failure)
{
    assert_finds("eros.conf", "{'hosts':[" CONTROLLER("'first_user_port':1024") "]}",
                 "can take Port 6820", "below 1024");
    assert_finds("eros.conf", "{'hosts':[" NODE("'facts':{'first_user_port':80}") "]}",
                 "can take PeerPort 291", "ip_unprivileged_port_start");
    assert_finds("eros.conf",
                 "{'hosts':[" NODE("'facts':{'first_user_port':1024,'config_digest':'a'}") "]}", OK,
                 "");
}

#define LINK(managed, wake)                                                                        \
    "{'name':'eno1','address':'10.0.0.2','is_hardware':true,'has_network_manager':" managed        \
    ",'wake_on_lan':'" wake "'}"
#define LINKED(links)                                                                              \
    "{'hosts':[" NODE("'facts':{'interfaces':[{'name':'wg0','address':'10.8.0.2'}," links "]}") "]}"

TEST(a_gpu_fault_comes_with_its_cure)
{
    assert_finds(
        "self-test",
        "{'hosts':[" NODE("'facts':{'gpu':{'fault':\"the GPU's self-test failed: 999\"}}") "]}",
        FAIL, "modprobe nvidia_uvm");
    assert_finds("driver", "{'hosts':[" NODE("'facts':{'gpu':{'fault':'no card'}}") "]}", FAIL,
                 "open kernel modules");
    assert_finds(
        "workloads",
        "{'hosts':[" NODE("'facts':{'gpu':{'count':1,'workloads_fault':'no libcublas'}}") "]}",
        WARN, "no libcublas");
    assert_finds("workloads", "{'hosts':[" NODE("'facts':{'gpu':{'count':1}}") "]}", OK, "");
}

TEST(a_desktop_needs_one_link_that_outlasts_the_start_of_a_suspend)
{
    assert_finds("desktop", LINKED(LINK("true", "off")), "drops eno1", "nmcli");
    assert_finds("desktop", LINKED(LINK("true", "on")), OK, "");
    assert_finds("desktop", LINKED(LINK("true", "off") "," LINK("false", "off")), OK, "");
}

TEST(wsl2_is_named)
{
    assert_finds("desktop",
                 "{'hosts':[" NODE("'facts':{'kernel':'5.15.167.4-microsoft-standard-WSL2'}") "]}",
                 WARN, "eros pause");
}

#define STACKED(entries, facts)                                                                    \
    "{'hosts':[" NODE(                                                                             \
        "'facts':{" facts "'slurm':{'release':'24.11.5','plugins':{'node_features':"               \
        "{'path':'n','release':'24.11.5'}},'plugstack':{'path':'P','entries':[" entries            \
        "]}}}") "]}"
#define SPANK(release) "{'path':'S','release':'" release "'}"

TEST(the_spank_plugin_is_listed_once_and_of_slurms_major_release)
{
    assert_finds("plugins", STACKED(SPANK("24.11.1"), ""), OK, "");
    assert_finds("plugins", STACKED(SPANK("24.05.5"), ""), FAIL, "S was built for Slurm 24.05.5");
    assert_finds("plugins", STACKED("", ""), FAIL, "P does not list spank_eros.so");
    assert_finds("plugins", STACKED(SPANK("24.11.5") "," SPANK("24.11.5"), ""), FAIL, "than once");
    assert_finds("plugins", STACKED("{'listed_as':'S'}", ""), FAIL, "S, which is missing");
    assert_finds("plugins", STACKED("{'path':'S','release':'24.11.5','is_required':true}", ""),
                 WARN, "optional");
    assert_finds("plugins", STACKED(SPANK("24.11.5"), "'lacks_overlayfs':true,"), FAIL,
                 "overlayfs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_check_with_nothing_to_look_at_is_not_passed),
        cmocka_unit_test(wake_on_lan_must_be_armed),
        cmocka_unit_test(a_broadcast_needs_a_sender_on_the_lan_but_a_forwarded_port_does_not),
        cmocka_unit_test(a_setting_that_is_mended_only_in_the_file_asks_for_a_restart),
        cmocka_unit_test(hosts_with_one_problem_share_a_finding),
        cmocka_unit_test(a_refusal_from_an_unknown_address_is_only_a_warning),
        cmocka_unit_test(another_release_and_an_agent_too_old_to_answer_are_warnings),
        cmocka_unit_test(a_loopback_listener_is_blamed_for_an_unheard_node),
        cmocka_unit_test(the_states_that_need_an_admin_are_failures),
        cmocka_unit_test(a_port_that_users_can_take_is_a_failure),
        cmocka_unit_test(a_gpu_fault_comes_with_its_cure),
        cmocka_unit_test(a_desktop_needs_one_link_that_outlasts_the_start_of_a_suspend),
        cmocka_unit_test(wsl2_is_named),
        cmocka_unit_test(the_spank_plugin_is_listed_once_and_of_slurms_major_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
