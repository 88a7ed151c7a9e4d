/* The parts of eros-kg whose mistakes a whole run would hide. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <libgen.h>
#include <math.h>
#include <string.h>

#undef fail /* base/error.h has its own */

#include "kg/best.h"
#include "kg/complex/evaluate.h"
#include "kg/compute.h"
#include "kg/pairs/metrics.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

static char scratch[] = "/tmp/eros-kg-units-XXXXXX";
static struct error error;

static void put_file(const char *name, const char *text)
{
    char path[PATH_MAX], folder[PATH_MAX];
    TEXT_PUT(path, "%s/%s", scratch, name);
    TEXT_PUT(folder, "%s", path);
    assert_int_equal(folder_create(dirname(folder), 0700, &error), 0);
    assert_int_equal(file_replace(path, text, strlen(text), 0600, &error), 0);
}

static void sees_a_card_that_has_no_driver(void **state)
{
    (void)state;
    put_file("sys/bus/pci/devices/0000:00:02.0/vendor", "0x8086\n");
    put_file("sys/bus/pci/devices/0000:00:02.0/class", "0x030000\n");
    put_file("sys/bus/pci/devices/0000:01:00.1/vendor", "0x10de\n");
    put_file("sys/bus/pci/devices/0000:01:00.1/class", "0x040300\n");
    assert_false(compute_has_nvidia_card(scratch));
    put_file("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n");
    put_file("sys/bus/pci/devices/0000:01:00.0/class", "0x030000\n");
    assert_true(compute_has_nvidia_card(scratch));
}

static void best_scores_breaks_ties_by_place(void **state)
{
    (void)state;
    const float scores[] = {1, NAN, 5, 3, 5, -2, 3};
    const int32_t expected[] = {2, 4, 3, 6, 0, 5, 1};
    for (int top = 0; top <= 7; top++) {
        int32_t places[7];
        best_scores(scores, 7, places, top);
        assert_memory_equal(places, expected, top * sizeof *places);
    }
}

/* Two pairs and four relations. Pair (0, 1) comes to have 0 and 2, and pair (1, 0) to have 1. */
static json_object *measure(struct triples past, const float *scores, json_object *validation)
{
    struct triple future[] = {{1, 1, 0, 7}, {0, 2, 1, 7}, {0, 0, 1, 7}, {0, 2, 1, 8}};
    const struct model_labels labels = {.entities.count = 2, .relations.count = 4};
    AUTO(pair_questions_free) struct pair_questions questions = {0};
    json_object *report = json_object_new_object();
    assert_int_equal(
        pair_questions_start(&questions, past, (struct triples){future, 4}, &labels, 9, &error), 0);
    assert_int_equal(pair_metrics_measure(&questions, scores, validation, report, &error), 0);
    return report;
}

static void assert_measure(const json_object *report, const char *name, double expected)
{
    assert_float_equal(json_real(report, name), expected, 1e-6);
}

static const float example_scores[] = {3, 2, 1, 0,  /* ranks the true 0 and 2 first and third */
                                       0, 0, 0, 0}; /* ties, so ranks the true 1 second */

static void pair_metrics_match_a_worked_example(void **state)
{
    (void)state;
    struct triple past[] = {{0, 0, 0, 1}};
    AUTO_JSON json_object *report = measure((struct triples){past, 1}, example_scores, NULL);
    double second = 1 / log2(3);
    assert_measure(report, "ndcg", (1.5 / (1 + second) + second) / 2);
    /* Only relation 0 is ever right: once in two predictions, for an F1 of 2/3. */
    assert_measure(report, "macro_f1", 2.0 / 9);
    assert_measure(report, "weighted_f1", 2.0 / 9);
    assert_measure(report, "macro_recall", 1.0 / 3);
}

/* The probabilities are 0.644, 0.237, 0.087 and 0.032 for one pair, and 0.25 for the other. */
static void the_threshold_is_chosen_on_validation_alone(void **state)
{
    (void)state;
    struct triple past[] = {{0, 0, 0, 1}};
    AUTO_JSON json_object *valid = measure((struct triples){past, 1}, example_scores, NULL);
    assert_measure(valid, "threshold", 0.08);
    assert_measure(valid, "threshold_macro_f1", (2.0 / 3 + 2.0 / 3 + 2.0 / 3 + 0) / 4);
    json_set_real(valid, "threshold", 0.5);
    AUTO_JSON json_object *test = measure((struct triples){past, 1}, example_scores, valid);
    assert_measure(test, "threshold_macro_f1", 1.0 / 4);
}

static void known_relations_come_last_only_where_they_cannot_recur(void **state)
{
    (void)state;
    double second = 1 / log2(3);
    struct triple once[] = {{0, 1, 1, 1}, {1, 0, 0, 2}};
    AUTO_JSON json_object *perfect = measure((struct triples){once, 2}, example_scores, NULL);
    assert_measure(perfect, "ndcg", 1);

    /* Again at a later time, or again in a graph without times. */
    for (int later = 0; later < 2; later++) {
        struct triple again[] = {{0, 0, 1, 1}, {0, 0, 1, 1 + later}, {1, 1, 0, 1}};
        AUTO_JSON json_object *report = measure((struct triples){again, 3}, example_scores, NULL);
        assert_measure(report, "ndcg", (1.5 / (1 + second) + second) / 2);
        /* Only relation 2 is new to its pair, and without the known 0 it comes second. */
        assert_measure(json_child(report, "new_relations"), "pairs", 1);
        assert_measure(json_child(report, "new_relations"), "ndcg", second);
    }
}

static void thinned_pairs_keep_their_relations(void **state)
{
    (void)state;
    struct triple items[300];
    for (int i = 0; i < 300; i++)
        items[i] = (struct triple){i / 3, i / 3 + i % 3 % (1 + i / 3 % 3), 0, 0};
    AUTO(pairs_free) struct pairs pairs = {0};
    assert_int_equal(pairs_of_triples(&pairs, &(struct triples){items, 300}, &error), 0);
    pairs_thin(&pairs, 40);
    assert_int_equal(pairs.count, 40);
    for (size_t i = 0; i < pairs.count; i++) {
        assert_int_equal(pairs.starts[i + 1] - pairs.starts[i], 1 + pairs.items[i].subject % 3);
        assert_int_equal(pairs.relations[pairs.starts[i]], pairs.items[i].subject);
    }
}

/* With all scores equal, a target's rank is one more than the number of wrong answers. */
static void ranks_are_filtered_both_ways_and_lose_ties(void **state)
{
    (void)state;
    put_file("ties/train.txt", "a r b\na r b\nd r e\n");
    put_file("ties/valid.txt", "a r d\n");
    put_file("ties/test.txt", "a r c\n");
    AUTO_FREE char *path = text_format("%s/ties", scratch);
    AUTO(dataset_free) struct dataset dataset = {0};
    assert_int_equal(dataset_load(&dataset, &(struct dataset_options){.path = path}, &error), 0);
    AUTO_DEVICE struct device *device = device_open(DEVICE_CPU, 1);
    AUTO(complex_model_free) struct complex_model model = {.labels = model_labels_take(&dataset)};
    complex_model_allocate(&model, device, 2);
    AUTO_JSON json_object *metrics = json_object_new_object();
    assert_int_equal(complex_evaluate(&model, &dataset, 10, metrics, &error), 0);
    assert_float_equal(json_real(json_child(metrics, "test"), "mrr"), (1.0 / 3 + 1.0 / 5) / 2,
                       1e-6);
    assert_float_equal(json_real(json_child(metrics, "test"), "hits_at_3"), 0.5, 1e-6);
}

static int make_scratch(void **state)
{
    (void)state;
    return mkdtemp(scratch) ? 0 : -1;
}

static int remove_scratch(void **state)
{
    (void)state;
    return folder_remove(scratch, &error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sees_a_card_that_has_no_driver),
        cmocka_unit_test(best_scores_breaks_ties_by_place),
        cmocka_unit_test(pair_metrics_match_a_worked_example),
        cmocka_unit_test(the_threshold_is_chosen_on_validation_alone),
        cmocka_unit_test(known_relations_come_last_only_where_they_cannot_recur),
        cmocka_unit_test(thinned_pairs_keep_their_relations),
        cmocka_unit_test(ranks_are_filtered_both_ways_and_lose_ties),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
