/* Which folders a job is shown, and where. */
#include "tests/unit/check.h"

#include "lib/job/places.h"

static bool is_listed(const void *folders, const char *path)
{
    return text_list_has(folders, path);
}

/* A place reads PATH=SOURCE, with a ! if it is required and a ? if work yields. The record has '
 * for ". */
static void assert_places(const char *record_text, const char *folders, const char *expected)
{
    static const char *const kinds[] = {[PLACE_OF_HOME] = "(home)", [PLACE_OF_CACHE] = "(cache)"};
    struct error error;
    char text[1024];
    TEXT_PUT(text, "{%s}", record_text);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    AUTO_JSON json_object *record = json_parse(text, strlen(text), &error);
    assert_non_null(record);
    AUTO(places_release) struct places places = {0};
    assert_int_equal(places_find(&places, record, is_listed, folders, &error), 0);
    *text = '\0';
    for (const struct place *place = places.items; place < places.items + places.count; place++)
        TEXT_APPEND(text, "%s%s=%s%s%s", *text ? " " : "", place->path,
                    place->kind == PLACE_OF_WORK ? place->source : kinds[place->kind],
                    place->is_required ? "!" : "",
                    place->kind == PLACE_OF_WORK && place->yields ? "?" : "");
    assert_string_equal(text, expected);
}

TEST(the_usual_job_has_its_folder_a_home_and_a_cache)
{
    assert_places("'submit_dir':'/home/u/p','home':'/home/u','inputs':['a','b/c']", "a",
                  "/home/u=(home) /home/u/.cache=(cache) /home/u/p=.");
    assert_places("'submit_dir':'/data/p','inputs':['a']", "", "/data/p=.");
}

TEST(a_folder_is_shown_by_itself_and_a_file_with_its_parent)
{
    assert_places(
        "'root':'/','submit_dir':'/d/p/sub','project':'/d/p','inputs':['d/set','d/p-2/x'],"
        "'outputs':['e/f/new','top'],'live':['d/set/log']",
        "d/set", "/d/p=d/p /d/p-2=d/p-2! /d/set=d/set! /e/f=e/f! /top=top!");
}

TEST(a_file_in_the_home_makes_the_home_part_of_the_work)
{
    assert_places("'root':'/home/u','submit_dir':'/home/u/p','home':'/home/u','inputs':['x.csv']",
                  "", "/home/u=.! /home/u/.cache=(cache)");
}

TEST(the_cache_hides_no_input)
{
    assert_places("'root':'/home/u','submit_dir':'/home/u/p','home':'/home/u',"
                  "'inputs':['x.csv','.cache/models']",
                  ".cache,.cache/models",
                  "/home/u=.! /home/u/.cache=(cache) /home/u/.cache/models=.cache/models!");
    assert_places("'submit_dir':'/home/u','home':'/home/u','inputs':['.cache/models']",
                  ".cache,.cache/models", "/home/u=.?");
}

TEST(the_users_links_lead_to_the_project_too)
{
    assert_places("'submit_dir':'/export/u/p','home':'/export/u','aliases':{'/home/u':'/export/u'}",
                  "", "/export/u=(home) /export/u/.cache=(cache) /export/u/p=. /home/u/p=.");
    assert_places(
        "'root':'/s','project':'/s','submit_dir':'/s/p/x','aliases':{'/u/p':'/s/p','/s/l':'/s/p'}",
        "", "/s=. /u/p=p");
}

TEST(nothing_is_shown_among_the_systems_folders)
{
    assert_places("'submit_dir':'/usr/src/p','home':'/var/lib/u','inputs':['a']", "a", "");
    assert_places("'submit_dir':'/','home':'/','inputs':['etc']", "etc", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_job_has_its_folder_a_home_and_a_cache),
        cmocka_unit_test(a_folder_is_shown_by_itself_and_a_file_with_its_parent),
        cmocka_unit_test(a_file_in_the_home_makes_the_home_part_of_the_work),
        cmocka_unit_test(the_cache_hides_no_input),
        cmocka_unit_test(the_users_links_lead_to_the_project_too),
        cmocka_unit_test(nothing_is_shown_among_the_systems_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
