/* The allocator, uploads and replays, and that the comparison with a reference can fail. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "kernels/check/check.h"

static void counts_bytes_and_their_peak(void **state)
{
    (void)state;
    for (enum device_kind kind = DEVICE_CPU; kind <= DEVICE_PLAN; kind++) {
        struct device *device = device_open(kind, 1);
        float *first = DEVICE_NEW(device, float, 1000);
        assert_non_null(DEVICE_NEW(device, int32_t, 10));
        device_free(device, first);
        assert_int_equal(device_bytes(device), 40);
        assert_int_equal(device_peak_bytes(device), 4040);
        assert_null(device_fault(device));
        device_close(device);
    }
}

static void keeps_its_first_fault(void **state)
{
    (void)state;
    struct device *device = device_open(DEVICE_CUDA, 1);
    assert_null(device_alloc(device, 1000000, 1000000));
    op_matmul(device, &(struct matmul){.m = 1, .n = 1, .k = 1});
    assert_null(device_alloc(device, 1, 1));
    assert_non_null(strstr(device_fault(device), "1000000 MB more are needed"));
    device_close(device);
}

/* More uploads than a card has slots for, from one buffer to one place, with no wait between. */
static void uploads_keep_their_turn(void **state)
{
    (void)state;
    enum {
        UPLOADS = 100
    };
    struct device *device = device_open(DEVICE_CUDA, 1);
    int *place = DEVICE_NEW(device, int, 1), *copies = DEVICE_NEW(device, int, UPLOADS);
    for (int i = 0; i < UPLOADS; i++) {
        device_upload(device, place, &i, sizeof i);
        device_copy(device, copies + i, place, sizeof i);
    }
    int seen[UPLOADS];
    device_download(device, seen, copies, sizeof seen);
    assert_null(device_fault(device));
    for (int i = 0; i < UPLOADS; i++)
        assert_int_equal(seen[i], i);
    device_close(device);
}

static void uploads_pieces_of_any_size_and_number(void **state)
{
    (void)state;
    enum {
        PIECES = 40,
        BYTES = 3 << 20
    };
    static uint8_t sent[BYTES], seen[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        sent[i] = (uint8_t)(1 + i % 251);
    struct device *device = device_open(DEVICE_CUDA, 1);
    uint8_t *to = DEVICE_NEW(device, uint8_t, BYTES);
    struct upload pieces[PIECES];
    for (size_t i = 0, at = 0; i < PIECES; at += pieces[i++].bytes)
        pieces[i] = (struct upload){to + at, sent + at, i == PIECES - 1 ? BYTES - at : i};
    device_upload_all(device, pieces, PIECES);
    device_download(device, seen, to, BYTES);
    assert_null(device_fault(device));
    assert_memory_equal(seen, sent, BYTES);
    device_close(device);
}

struct summing {
    struct device *device;
    struct scatter_add_rows add;
    int calls;
};

static void queue_sum(void *context)
{
    struct summing *summing = context;
    summing->calls++;
    op_scatter_add_rows(summing->device, &summing->add);
}

static void a_replay_reads_memory_afresh_and_a_card_queues_it_twice(void **state)
{
    (void)state;
    for (enum device_kind kind = DEVICE_CPU; kind <= DEVICE_CUDA; kind++) {
        struct device *device = device_open(kind, 1);
        float *sum = DEVICE_NEW(device, float, 1), *term = DEVICE_NEW(device, float, 1), seen = 0;
        struct summing summing = {device, {sum, DEVICE_NEW(device, int32_t, 1), term, 1, 1}, 0};
        struct replay replay = {0};
        for (int i = 1; i <= 10; i++) {
            device_upload(device, term, &(float){(float)i}, sizeof *term);
            device_replay(device, &replay, queue_sum, &summing);
        }
        device_download(device, &seen, sum, sizeof seen);
        assert_null(device_fault(device));
        assert_true(seen == 55);
        assert_int_equal(summing.calls, kind == DEVICE_CUDA ? 2 : 10);
        device_close(device);
    }
}

static void leave_unwritten(struct check *check)
{
    check_compare(check, "out", check_output(check, 3), INFINITY);
}

static void miss_one_element(struct check *check)
{
    struct floats array = check_input(check, 1000, 1, 2);
    array.expected[777] += 1e-3;
    check_compare(check, "out", array, CHECK_FP32);
}

static void compare_nothing(struct check *check)
{
    (void)check;
}

static void wrong_results_never_pass(void **state)
{
    (void)state;
    static const struct check_case cases[] = {{"out[0] is nan", leave_unwritten},
                                              {"out[777] is", miss_one_element},
                                              {"nothing was compared", compare_nothing}};
    struct device *device = device_open(DEVICE_CPU, 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct check_result result = check_run(&cases[i], device, false, 0);
        assert_non_null(strstr(result.failure, cases[i].name));
    }
    device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_bytes_and_their_peak),
        cmocka_unit_test(keeps_its_first_fault),
        cmocka_unit_test(uploads_keep_their_turn),
        cmocka_unit_test(uploads_pieces_of_any_size_and_number),
        cmocka_unit_test(a_replay_reads_memory_afresh_and_a_card_queues_it_twice),
        cmocka_unit_test(wrong_results_never_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
