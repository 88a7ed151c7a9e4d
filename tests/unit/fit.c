#include <math.h>
#include <stdlib.h>

#include "cli/fit/estimate.h"
#include "tests/unit/check.h"

static const struct model mistral = {32768, 32, 4096, 14336, 32, 8, 128, false};
static const struct model smollm2 = {49152, 30, 576, 1536, 9, 3, 64, true};
static const struct hardware desktops = {2, 8151.0 * 1048576, 38.4e12, 448e9, 100e6 / 8, 0.02};

#define assert_near(value, expected, part) assert_true(fabs((value) / (expected)-1) < (part))

static enum layout choice_for(const struct task *task, const struct hardware *hardware,
                              struct estimate *estimates)
{
    for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++)
        estimates[layout] = estimate_layout(task, hardware, layout);
    return choose_layout(estimates);
}

TEST(weights_are_as_published)
{
    assert_near(model_weights(&mistral), 7248023552, 1e-4);
    assert_near(model_weights(&smollm2), 134515008, 1e-3);
}

TEST(a_long_pass_is_bound_by_arithmetic_and_one_token_by_memory)
{
    struct task task = {mistral, PRECISION_16, MODE_INFERENCE, 1024, 8};
    assert_near(estimate_layout(&task, &desktops, LAYOUT_ONE_CARD).pass_seconds, 14.6e12 / 38.4e12,
                0.01);
    task.tokens = 1;
    assert_near(estimate_layout(&task, &desktops, LAYOUT_ONE_CARD).pass_seconds, 14.23e9 / 448e9,
                0.01);
}

TEST(a_pipeline_crosses_once_and_tensor_parallelism_at_every_layer)
{
    struct task task = {mistral, PRECISION_16, MODE_INFERENCE, 1024, 8};
    double sending = 1024 * 4096 * 2 / 12.5e6;
    assert_near(estimate_layout(&task, &desktops, LAYOUT_PIPELINE).link_seconds, sending + 0.01,
                1e-9);
    assert_near(estimate_layout(&task, &desktops, LAYOUT_TENSOR).link_seconds,
                2 * 32 * (sending + 0.02), 1e-9);
}

TEST(the_link_decides_between_the_splits)
{
    struct estimate estimates[LAYOUT_COUNT];
    struct task task = {mistral, PRECISION_16, MODE_INFERENCE, 1024, 8};
    struct hardware hardware = desktops;
    hardware.card_bytes = 12e9;
    assert_int_equal(choice_for(&task, &hardware, estimates), LAYOUT_PIPELINE);
    /* Three cards cannot share 32 layers evenly, nor 8 key heads at all. */
    hardware.cards = 3;
    hardware.link_bytes_per_second = 450e9;
    hardware.round_trip_seconds = 1e-5;
    assert_int_equal(choice_for(&task, &hardware, estimates), LAYOUT_PIPELINE);
    assert_false(estimates[LAYOUT_TENSOR].possible);
    hardware.cards = 8;
    task.model.layers = 33;
    assert_int_equal(choice_for(&task, &hardware, estimates), LAYOUT_TENSOR);
}

static int draw(unsigned *seed, int count)
{
    return rand_r(seed) % count;
}

TEST(what_fits_one_card_is_never_split_and_advice_always_fits)
{
    int seen[LAYOUT_COUNT + 1] = {0};
    for (unsigned seed = 1, round = 0; round < 20000; round++) {
        struct task task = {draw(&seed, 4) ? mistral : smollm2, draw(&seed, 2), draw(&seed, 3),
                            1 << draw(&seed, 14), 8};
        task.model.layers = 1 + draw(&seed, 40);
        struct hardware hardware = desktops;
        hardware.cards = 2 + draw(&seed, 7);
        hardware.card_bytes = 1e9 * (1 + draw(&seed, 40));
        hardware.link_bytes_per_second = draw(&seed, 2) * pow(10, 6 + draw(&seed, 7));
        struct estimate estimates[LAYOUT_COUNT];
        enum layout choice = choice_for(&task, &hardware, estimates);
        seen[choice]++;
        assert_int_equal(choice == LAYOUT_ONE_CARD,
                         estimates[LAYOUT_ONE_CARD].total_bytes <= hardware.card_bytes);
        if (choice != LAYOUT_NONE)
            assert_true(estimates[choice].total_bytes <= hardware.card_bytes);
        assert_false(estimates[LAYOUT_PIPELINE].steady_seconds >
                     estimates[LAYOUT_PIPELINE].pass_seconds);
    }
    for (int layout = 0; layout <= LAYOUT_COUNT; layout++)
        assert_true(seen[layout] > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_as_published),
        cmocka_unit_test(a_long_pass_is_bound_by_arithmetic_and_one_token_by_memory),
        cmocka_unit_test(a_pipeline_crosses_once_and_tensor_parallelism_at_every_layer),
        cmocka_unit_test(the_link_decides_between_the_splits),
        cmocka_unit_test(what_fits_one_card_is_never_split_and_advice_always_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
