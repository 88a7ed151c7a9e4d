/* The graph branch's gradients, and what it may see of its timeline. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

#undef fail /* base/error.h has its own */

#include "kg/graph/exercise.h"
#include "kg/graph/model.h"

enum {
    ENTITIES = 9,
    RELATIONS = 3,
    TRIPLES = 240,
    HELD_OUT = 24,
    TRAINING = TRIPLES - 2 * HELD_OUT,
    PER_TIME = 6,
    PAIRS = 3,
    LOGITS = PAIRS * RELATIONS,
};

static const struct pair pairs[PAIRS] = {{0, 1}, {2, 2}, {7, 0}};
static struct error error;

static struct triple random_triple(struct random *random, int32_t time)
{
    struct triple triple = {.time = time};
    triple.subject = (int32_t)random_below(random, ENTITIES);
    triple.relation = (int32_t)random_below(random, RELATIONS);
    triple.object = (int32_t)random_below(random, ENTITIES);
    return triple;
}

static void make_graph(struct graph_model *model, bool timed)
{
    *model = (struct graph_model){.shape = {ENTITIES, RELATIONS, .domains = 2, .width = 64,
                                            .slices = timed ? 2 : 1, .fan_out = 4, .batch = PAIRS},
                                  .timeline = {calloc(TRIPLES, sizeof(struct triple)),
                                               .ends = {TRAINING, TRIPLES - HELD_OUT, TRIPLES}},
                                  .domains = calloc(ENTITIES, sizeof(int32_t))};
    struct random random = random_stream(0, "graph", 0);
    for (int i = 0; i < TRIPLES; i++)
        model->timeline.triples[i] = random_triple(&random, timed ? i / PER_TIME : 0);
    model->domains[1] = model->domains[2] = 1;
}

static void start(struct graph_model *model, struct device *device)
{
    assert_int_equal(graph_model_start(model, device, true, &error), 0);
    assert_int_equal(parameters_randomise(&model->bench.parameters, device, 0, &error), 0);
    assert_int_equal(tensor_randomise(device, &model->sage.embeddings, 0, 0.5, &error), 0);
}

static void run(struct graph_model *model, struct past past, float logits[LOGITS])
{
    graph_input_draw(&model->input, &(struct sampling){past, 1, 0.3}, pairs, PAIRS);
    graph_model_forward(model, &model->input);
    device_download(model->bench.device, logits, model->logits, LOGITS * sizeof *logits);
    assert_null(device_fault(model->bench.device));
}

/* The loss is this weighted sum of the logits. */
static const float d_logits[LOGITS] = {1, -0.5f, 0.3f, -1, 0.7f, 0.2f, 0.4f, -0.8f, 0.6f};

static double loss_of(struct graph_model *model)
{
    float logits[LOGITS];
    double loss = 0;
    run(model, timeline_view(&model->timeline, VIEW_VALID), logits);
    for (int i = 0; i < LOGITS; i++)
        loss += (double)d_logits[i] * logits[i];
    return loss;
}

static float *download(struct device *device, const float *from, size_t count)
{
    float *values = calloc(count, sizeof *values);
    device_download(device, values, from, count * sizeof *values);
    return values;
}

/*
 * Steps along the gradient, where the slope stands well clear of rounding, plus a random direction
 * of the same length, which finds what the gradient lacks. `probe` has the same weights on the CPU.
 */
static void check_slope(struct graph_model *probe, const struct tensor *tensor,
                        const float *gradient)
{
    const double step = 0.01;
    size_t count = tensor_count(tensor);
    AUTO_FREE float *values = download(probe->bench.device, tensor->data, count);
    AUTO_FREE float *direction = calloc(count, sizeof *direction);
    double length = 0, expected = 0, measured = 0;
    for (size_t i = 0; i < count; i++)
        length = hypot(length, gradient[i]);
    assert_true(length > 1e-4);
    struct random random = random_stream(0, tensor->name, 1);
    random_normals(&random, direction, count, 1 / sqrt((double)count));
    for (size_t i = 0; i < count; i++) {
        direction[i] += (float)(gradient[i] / length);
        expected += (double)direction[i] * gradient[i];
    }
    for (int sign = -1; sign <= 1; sign += 2) {
        for (size_t i = 0; i < count; i++)
            tensor->data[i] = (float)(values[i] + sign * step * direction[i]);
        measured += sign * loss_of(probe) / (2 * step);
    }
    memcpy(tensor->data, values, count * sizeof *values);
    if (!(fabs(measured - expected) < 0.005 * length)) {
        print_error("%s: the slope is %g, not %g\n", tensor->name, measured, expected);
        _fail(__FILE__, __LINE__);
    }
}

static void check_gradients(enum device_kind kind)
{
    struct device *device = device_open(kind, 1), *cpu = device_open(DEVICE_CPU, 1);
    struct graph_model model, probe;
    make_graph(&model, true);
    make_graph(&probe, true);
    start(&model, device);
    start(&probe, cpu);
    assert_true(fabs(loss_of(&model) - loss_of(&probe)) < 1e-5);

    const struct parameters *parameters = &model.bench.parameters;
    size_t entity_floats = tensor_count(&model.sage.embeddings);
    float *d_entities = DEVICE_NEW(device, float, entity_floats);
    device_upload(device, model.logits, d_logits, sizeof d_logits);
    graph_model_back_to_tokens(&model, PAIRS);
    const float *d_inputs = sage_backward(&model.sage, &model.bench, model.encoder.d_tokens);
    op_scatter_add_rows(device, &(struct scatter_add_rows){d_entities, model.sage.input_rows,
                                                           d_inputs, sage_input_count(&model.sage),
                                                           model.shape.width});
    AUTO_FREE float *gradients = download(device, parameters->gradients, parameters->floats);
    AUTO_FREE float *entity_gradients = download(device, d_entities, entity_floats);
    for (int i = 0; i < parameters->count; i++)
        check_slope(&probe, &probe.bench.parameters.tensors[i],
                    gradients + parameters->list[i].offset);
    check_slope(&probe, &probe.sage.embeddings, entity_gradients);
    graph_model_free(&model);
    graph_model_free(&probe);
    device_close(device);
    device_close(cpu);
}

static void cpu_gradients_match_finite_differences(void **state)
{
    (void)state;
    check_gradients(DEVICE_CPU);
}

static void cuda_gradients_match_finite_differences(void **state)
{
    (void)state;
    check_gradients(DEVICE_CUDA);
}

static bool is_known(struct past past, int32_t position)
{
    return position >= past.known.first && position < past.known.end &&
           (position < past.hidden.first || position >= past.hidden.end);
}

struct outputs {
    float logits[LOGITS], baselines[BASELINE_COUNT][LOGITS];
};

/* After rewriting every triple that `kept` does not know. */
static struct outputs outputs_of(bool timed, struct past past, struct past kept)
{
    struct device *device = device_open(DEVICE_CPU, 1);
    struct graph_model model;
    struct outputs outputs;
    struct random random = random_stream(0, "other", 0);
    make_graph(&model, timed);
    for (int i = 0; i < TRIPLES; i++)
        if (!is_known(kept, i))
            model.timeline.triples[i] = random_triple(&random, model.timeline.triples[i].time);
    start(&model, device);
    run(&model, past, outputs.logits);
    AUTO(counter_free)
    struct counter counter = {&model.timeline, past, .recur = timed, .most_edges = INT32_MAX};
    assert_int_equal(counter_start(&counter, &error), 0);
    for (enum baseline baseline = 0; baseline < BASELINE_COUNT; baseline++)
        assert_int_equal(
            baseline_weigh(&counter, baseline, pairs, PAIRS, outputs.baselines[baseline], &error),
            0);
    graph_model_free(&model);
    device_close(device);
    return outputs;
}

static void assert_sees_just(bool timed, struct past past)
{
    struct past less = past;
    less.known.end -= PER_TIME;
    struct outputs whole = outputs_of(timed, past, (struct past){.known.end = TRIPLES});
    struct outputs other_future = outputs_of(timed, past, past);
    struct outputs other_past = outputs_of(timed, past, less);
    assert_memory_equal(&whole, &other_future, sizeof whole);
    if (is_known(past, less.known.end))
        assert_memory_not_equal(whole.logits, other_past.logits, sizeof whole.logits);
}

static void nothing_after_the_cut_off_reaches_the_scores(void **state)
{
    (void)state;
    for (int timed = 0; timed < 2; timed++) {
        struct graph_model model;
        make_graph(&model, timed);
        for (enum graph_view view = VIEW_TRAIN; view < VIEW_ALL; view++)
            assert_sees_just(timed, timeline_view(&model.timeline, view));
        struct random random = random_stream(0, "exercise", 0);
        for (int i = 0; i < 5; i++)
            assert_sees_just(timed, exercise_draw(&model.timeline, &random).past);
        graph_model_free(&model);
    }
}

static void assert_targets_are_true(const struct timeline *timeline, struct stretch future,
                                    struct pair pair, const float *targets)
{
    bool has[RELATIONS] = {0};
    for (const struct triple *at = timeline->triples + future.first;
         at < timeline->triples + future.end; at++)
        has[at->relation] |= at->subject == pair.subject && at->object == pair.object;
    for (int r = 0; r < RELATIONS; r++)
        assert_true(targets[r] == (float)has[r] / (float)(has[0] + has[1] + has[2]));
}

static void an_exercise_asks_about_unseen_training_triples(void **state)
{
    (void)state;
    struct random random = random_stream(0, "exercise", 0);
    for (int timed = 0; timed < 2; timed++) {
        struct graph_model model;
        make_graph(&model, timed);
        assert_int_equal(timeline_index(&model.timeline, ENTITIES, RELATIONS, &error), 0);
        for (int i = 0; i < 200; i++) {
            float targets[RELATIONS] = {0};
            struct exercise exercise = exercise_draw(&model.timeline, &random);
            assert_in_range(exercise.future.end, exercise.future.first + 1, TRAINING);
            assert_true(exercise.past.known.end <= TRAINING);
            for (int32_t at = exercise.future.first; at < exercise.future.end; at++)
                assert_false(is_known(exercise.past, at));
            if (timed)
                assert_int_equal(exercise.past.known.end % PER_TIME, 0);
            struct pair pair = exercise_draw_pair(&model.timeline, &exercise, &random, targets);
            assert_targets_are_true(&model.timeline, exercise.future, pair, targets);
        }
        graph_model_free(&model);
    }
}

static void slices_divide_the_past_between_whole_times(void **state)
{
    (void)state;
    struct graph_model model;
    make_graph(&model, true);
    for (int slices = 1; slices <= GRAPH_MAX_SLICES; slices++) {
        struct past past = timeline_view(&model.timeline, VIEW_TEST);
        int32_t end = past.known.end;
        for (int slice = 0; slice < slices; slice++) {
            struct stretch known = timeline_slice(&model.timeline, past, slice, slices).known;
            assert_int_equal(known.end, end);
            assert_int_equal(known.first % PER_TIME, 0);
            assert_true(known.first < end || end == 0);
            end = known.first;
        }
        assert_int_equal(end, 0);
    }
    graph_model_free(&model);
}

/* Training is edges that each have both directions. Counts those whose two directions are adjacent.
 */
static int count_side_by_side(struct triple validation)
{
    struct triple items[TRAINING + 1];
    for (int i = 0; i < TRAINING; i++)
        items[i] = (struct triple){i, i % 2, i ^ 1, 0};
    items[TRAINING] = validation;
    struct dataset dataset = {.all = {items, TRAINING + 1},
                              .splits = {{items, TRAINING}, {items + TRAINING, 1}}};
    AUTO(timeline_free) struct timeline timeline = {0};
    assert_int_equal(timeline_order(&timeline, &dataset, &error), 0);
    assert_false(timeline_has_times(&timeline));
    int count = 0;
    for (int i = 1; i < TRAINING; i++)
        count += timeline.triples[i].subject == timeline.triples[i - 1].object;
    return count;
}

static void training_hides_both_directions_if_the_split_does(void **state)
{
    (void)state;
    assert_int_equal(count_side_by_side((struct triple){0, 0, 2, 0}), TRAINING / 2);
    assert_in_range(count_side_by_side((struct triple){0, 1, 1, 0}), 0, TRAINING / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_gradients_match_finite_differences),
        cmocka_unit_test(cuda_gradients_match_finite_differences),
        cmocka_unit_test(nothing_after_the_cut_off_reaches_the_scores),
        cmocka_unit_test(an_exercise_asks_about_unseen_training_triples),
        cmocka_unit_test(slices_divide_the_past_between_whole_times),
        cmocka_unit_test(training_hides_both_directions_if_the_split_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
