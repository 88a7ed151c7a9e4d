#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "lib/planner/steadiness.h"

#define PROMOTE_AFTER 30

static int promotions_in(struct steadiness *node, int stays, double seconds)
{
    int promotions = 0;
    for (int i = 0; i < stays; i++) {
        promotions += seconds >= steadiness_wait(node, PROMOTE_AFTER);
        steadiness_note_stay(node, PROMOTE_AFTER, seconds);
    }
    return promotions;
}

static void a_flapping_node_moves_a_job_once_at_most(void **state)
{
    (void)state;
    assert_int_equal(promotions_in(&(struct steadiness){0}, 100, 29), 0);
    assert_int_equal(promotions_in(&(struct steadiness){0}, 100, 45), 1);
}

static void a_long_stay_restores_trust(void **state)
{
    (void)state;
    struct steadiness node = {0};
    assert_int_equal(promotions_in(&node, 2, 45), 1);
    assert_int_equal(promotions_in(&node, 3, 3600), 3);
    assert_int_equal(promotions_in(&node, 1, 45), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flapping_node_moves_a_job_once_at_most),
        cmocka_unit_test(a_long_stay_restores_trust),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
