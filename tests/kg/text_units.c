/* The parts of the text branch that its commands do not show. tests/reference has the numerics. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>
#include <sys/param.h>

#undef fail /* base/error.h has its own */

#include "cli/fit/estimate.h"
#include "kg/random.h"
#include "kg/text/graph_feed.h"
#include "kg/text/mix.h"
#include "kg/text/network.h"
#include "kg/text/query_order.h"
#include "kg/text/text_rules.h"
#include "lib/base/text.h"

static struct error error;

static void expect_tokens(const char *description, const char *text, const int32_t *ids,
                          size_t count)
{
    AUTO_JSON json_object *json = json_parse(description, strlen(description), &error);
    struct bpe *bpe = bpe_create(json_child(json, "model"), &error);
    struct rule *rules = rules_create(json, &error);
    struct tokens tokens = {0};
    assert_true(bpe && rules);
    assert_int_equal(rules_encode(rules, bpe, text, &tokens, &error), 0);
    assert_int_equal(tokens.count, count);
    assert_memory_equal(tokens.ids, ids, count * sizeof *ids);
    free(tokens.ids);
    rules_destroy(rules);
    bpe_destroy(bpe);
}

#define EXPECT_TOKENS(description, text, ...)                                                      \
    expect_tokens(description, text, (int32_t[]){__VA_ARGS__}, COUNT_OF(((int32_t[]){__VA_ARGS__})))

static void byte_level_merges_by_rank_within_words(void **state)
{
    (void)state;
    const char *tokenizer = "{'pre_tokenizer': {'type': 'ByteLevel'}, 'model': {'type': 'BPE',"
                            " 'vocab': {'a': 0, 'b': 1, 'Ġ': 2, 'ab': 3, 'bb': 4, 'Ġa': 5, 'bĠ': 6,"
                            "           'Ã': 7, '©': 8},"
                            " 'merges': ['b Ġ', 'b b', 'a b', 'Ġ a']}}";
    EXPECT_TOKENS(tokenizer, "abb ab aé", 0, 4, 2, 3, 5, 7, 8);
    EXPECT_TOKENS(tokenizer, "bbb", 4, 1);
}

static void byte_fallback_spells_what_it_lacks_and_text_stays_text(void **state)
{
    (void)state;
    const char *tokenizer =
        "{'added_tokens': [{'id': 9, 'content': 'aa', 'special': true}, {'id': 8, 'content': '!'}],"
        " 'pre_tokenizer': {'type': 'Metaspace', 'replacement': '▁', 'prepend_scheme': 'first'},"
        " 'model': {'type': 'BPE', 'byte_fallback': true, 'merges': [['▁', 'a']],"
        "  'vocab': {'▁': 0, 'a': 1, '▁a': 2, '<0xED>': 3, '<0x95>': 4, '<0x9C>': 5}}}";
    EXPECT_TOKENS(tokenizer, "aa 한!a", 2, 1, 0, 3, 4, 5, 8, 1);
}

static void a_merge_listed_twice_has_its_later_rank(void **state)
{
    (void)state;
    EXPECT_TOKENS("{'model': {'type': 'BPE', 'vocab': {'a': 0, 'b': 1, 'c': 2, 'ab': 3, 'bc': 4},"
                  " 'merges': ['a b', 'a b', 'b c', 'a b']}}",
                  "abc", 0, 4);
}

static void the_longest_added_token_is_taken(void **state)
{
    (void)state;
    EXPECT_TOKENS(
        "{'model': {'type': 'BPE', 'vocab': {'a': 0, 'b': 1}}, 'added_tokens': ["
        " {'id': 5, 'content': 'abab'}, {'id': 6, 'content': '한'}, {'id': 7, 'content': ''},"
        " {'id': 8, 'content': 'ab'}, {'id': 9, 'content': 'bb'}]}",
        "aba한ababbbba", 8, 0, 6, 5, 9, 1, 0);
}

static void expect_refusal(const char *rules_text, const char *text, const char *cause)
{
    AUTO_FREE char *description =
        text_format("{'model': {'type': 'BPE', 'vocab': {'a': 0}}, %s}", rules_text);
    AUTO_JSON json_object *json = json_parse(description, strlen(description), &error);
    struct bpe *bpe = bpe_create(json_child(json, "model"), &error);
    struct rule *rules = rules_create(json, &error);
    struct tokens tokens = {0};
    assert_true(!rules || rules_encode(rules, bpe, text, &tokens, &error) < 0);
    assert_non_null(strstr(error.text, cause));
    free(tokens.ids);
    rules_destroy(rules);
    bpe_destroy(bpe);
}

#define TENFOLD "{'type': 'Replace', 'pattern': {'String': 'a'}, 'content': 'aaaaaaaaaa'}"
#define SPLIT_BY(pattern)                                                                          \
    "'pre_tokenizer': {'type': 'Split', 'behavior': 'Isolated', 'pattern': {'Regex': '" pattern    \
    "'}}"

static void rules_that_would_run_away_are_refused(void **state)
{
    (void)state;
    expect_refusal("'normalizer': {'type': 'Sequence', 'normalizers': [" TENFOLD "," TENFOLD
                   "," TENFOLD "," TENFOLD "]}",
                   "a", "over 256 bytes");
    expect_refusal(SPLIT_BY("(a|a)*$"), "aaaaaaaaaaaaaaaab", "too costly");
    expect_refusal(SPLIT_BY("\\\\C"), "é", "is not valid");

    /* Each step back that PCRE2 keeps has room for every group. */
    char groups[4001] = "", text[8001] = "";
    while (TEXT_APPEND(groups, "()"))
        continue;
    memset(text, 'a', sizeof text - 1);
    AUTO_FREE char *roomy = text_format(SPLIT_BY("(a|b)*%s"), groups);
    expect_refusal(roomy, text, "too costly");
    AUTO_FREE char *added = text_format("'added_tokens': [{'content': '%.1025s'}]", text);
    expect_refusal(added, "a", "limit of 1024 bytes");
}

static size_t mistral_7b_bytes(bool four_bits, bool training, const char *targets)
{
    struct network_plan plan = {.config = {.vocabulary = 32768,
                                           .layers = 32,
                                           .hidden = 4096,
                                           .intermediate = 14336,
                                           .heads = 32,
                                           .key_heads = 8,
                                           .head_size = 128},
                                .stored = FROZEN_BF16,
                                .lora = {.rank = 8, .alpha = 16},
                                .relations = 230,
                                .graph_width = 512,
                                .tokens = 1024,
                                .four_bits = four_bits,
                                .training = training,
                                .kept_bytes = NETWORK_KEPT_BYTES};
    size_t bytes = 0;
    assert_int_equal(lora_choose_targets(&plan.lora, targets, &error), 0);
    assert_int_equal(network_measure(&plan, &bytes, &error), 0);
    print_message("%d bits, %s, %s: %.2f GB\n", four_bits ? 4 : 16,
                  training ? "training" : "inference", targets, (double)bytes / 1e9);
    return bytes;
}

static void mistral_7b_fits_7_gb_at_4_bits(void **state)
{
    (void)state;
    const size_t gb = 1000000000;
    assert_in_range(mistral_7b_bytes(true, false, "q_proj,v_proj"), 4 * gb, 7 * gb);
    assert_in_range(mistral_7b_bytes(true, true, "q_proj,v_proj"), 5 * gb, 7 * gb);
    assert_in_range(mistral_7b_bytes(true, true, "all-linear"), 5 * gb, 7 * gb);
    assert_in_range(mistral_7b_bytes(false, false, "q_proj,v_proj"), 14 * gb, 16 * gb);
}

static void eros_fit_keeps_as_many_activations(void **state)
{
    (void)state;
    assert_int_equal((size_t)KEPT_BYTES, NETWORK_KEPT_BYTES);
}

/* The graph branch knows about relations 0 and 1, the text branch about 2 and 3. */
static void each_relation_follows_the_branch_that_knows_it(void **state)
{
    (void)state;
    enum {
        PAIRS = 4000,
        RELATIONS = 4
    };
    static int32_t starts[PAIRS + 1], relations[PAIRS];
    AUTO(branch_scores_free) struct branch_scores scores;
    assert_int_equal(branch_scores_allocate(&scores, PAIRS, RELATIONS, &error), 0);
    struct random random = random_stream(0, "mix", 0);
    random_normals(&random, scores.graph, (size_t)PAIRS * RELATIONS, 1.5);
    random_normals(&random, scores.text, (size_t)PAIRS * RELATIONS, 1.5);
    for (int i = 0; i < PAIRS; i++) {
        starts[i + 1] = i + 1;
        relations[i] = i % RELATIONS;
        (relations[i] < 2 ? scores.graph : scores.text)[i * RELATIONS + relations[i]] += 3;
    }
    float weights[RELATIONS];
    struct pairs truth = {.count = PAIRS, .starts = starts, .relations = relations};
    assert_int_equal(mix_fit(weights, &scores, &truth, &error), 0);
    assert_true(weights[0] > 0.8 && weights[1] > 0.8 && weights[2] < 0.2 && weights[3] < 0.2);
}

/* Answers with each pair's own ids, and notes how many questions were open at once. */
static struct echo {
    const struct pair *questions[16];
    int asked, heard, most_open;
} echo;

static int echo_ask(struct graph_branch *branch, enum graph_view view, const struct pair *pairs,
                    int count, struct error *unused)
{
    (void)branch, (void)view, (void)count, (void)unused;
    echo.questions[echo.asked++] = pairs;
    echo.most_open = MAX(echo.most_open, echo.asked - echo.heard);
    return 0;
}

static int echo_hear(struct graph_branch *branch, int count, float *answer, struct error *unused)
{
    (void)branch, (void)unused;
    const struct pair *pairs = echo.questions[echo.heard++];
    for (int i = 0; i < count; i++) {
        answer[i] = (float)pairs[i].subject;
        answer[count + i] = (float)pairs[i].object;
    }
    return 0;
}

static void the_feed_asks_ahead_and_keeps_the_order(void **state)
{
    (void)state;
    enum {
        TAKEN = 50,
        PAIRS = 21 * TAKEN
    };
    struct pair pairs[PAIRS];
    for (int i = 0; i < PAIRS; i++)
        pairs[i] = (struct pair){i, -i};
    struct graph_branch branch = {
        .identity = {.width = 1, .relations = 1}, .depth = 3, .ask = echo_ask, .hear = echo_hear};
    AUTO(graph_feed_free) struct graph_feed feed;
    assert_int_equal(graph_feed_open(&feed, &branch, TAKEN, &error), 0);
    graph_feed_start(&feed, VIEW_ALL, pairs, PAIRS);
    for (int i = 0; i < PAIRS; i++) {
        if (i % TAKEN == 0)
            assert_int_equal(graph_feed_take(&feed, TAKEN, &error), 0);
        assert_true(feed.vectors[i % TAKEN] == (float)i && feed.logits[i % TAKEN] == (float)-i);
    }
    assert_int_equal(echo.most_open, 3);
    assert_int_equal(echo.asked, echo.heard);
}

#define EXPECT_INTEGERS(array, ...)                                                                \
    assert_memory_equal(array, ((int32_t[]){__VA_ARGS__}), sizeof((int32_t[]){__VA_ARGS__}))

/* Two tokens of a subject, the graph's two, and one of an object. */
static bool add_pair(struct batch *batch, int subject, int shareable, int most_tokens)
{
    struct prompt prompt = {.ids = {subject, 1, 2, 2, 3},
                            .count = 5,
                            .subject_marker = 1,
                            .first_graph_token = 2,
                            .shareable = shareable};
    return batch_add(batch, &prompt, most_tokens);
}

static void neighbours_with_one_subject_share_its_rows(void **state)
{
    (void)state;
    static struct batch batch;
    assert_true(add_pair(&batch, 7, 2, 19) && add_pair(&batch, 8, 2, 19));
    assert_false(batch.has_prefixes);
    for (int i = 0; i < 3; i++)
        assert_true(add_pair(&batch, 8, 2, 19));
    assert_false(add_pair(&batch, 8, 2, 19));
    EXPECT_INTEGERS(batch.starts, 0, 5, 10, 13, 16, 19);
    EXPECT_INTEGERS(batch.prefixes, 0, 0, 0, 0, 5, 2, 5, 2, 5, 2);
    EXPECT_INTEGERS(batch.positions + 13, 2, 3, 4);
    EXPECT_INTEGERS(batch.marker_rows[3], 6, 15);
    EXPECT_INTEGERS(batch.graph_rows[3], 13, 14);

    batch_clear(&batch);
    assert_true(add_pair(&batch, 8, 0, 19) && add_pair(&batch, 8, 0, 19));
    assert_true(batch.rows == 10 && !batch.has_prefixes);
}

static void a_pass_has_room_for_two_markers_of_each_pair(void **state)
{
    (void)state;
    static struct batch batch;
    static struct prompt no_texts = {.ids = {1, 1}, .count = 2, .shareable = 1};
    while (batch_add(&batch, &no_texts, 10))
        continue;
    assert_int_equal(batch.pairs, 5);
}

static void queries_follow_their_subjects_first_within_a_block(void **state)
{
    (void)state;
    const struct pair queries[] = {{2, 0}, {0, 1}, {2, 2}, {1, 3}, {0, 4}, {1, 5}, {2, 6}, {1, 7}};
    const int expected[] = {0, 2, 1, 4, 3, 5, 7, 6};
    AUTO(query_order_free) struct query_order order = {0};
    assert_int_equal(query_order_by_subject(&order, queries, COUNT_OF(queries), 5, 3, &error), 0);
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        assert_memory_equal(&order.pairs[i], &queries[expected[i]], sizeof *queries);
        assert_int_equal(order.places[i], expected[i] % 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(byte_level_merges_by_rank_within_words),
        cmocka_unit_test(byte_fallback_spells_what_it_lacks_and_text_stays_text),
        cmocka_unit_test(a_merge_listed_twice_has_its_later_rank),
        cmocka_unit_test(the_longest_added_token_is_taken),
        cmocka_unit_test(rules_that_would_run_away_are_refused),
        cmocka_unit_test(mistral_7b_fits_7_gb_at_4_bits),
        cmocka_unit_test(eros_fit_keeps_as_many_activations),
        cmocka_unit_test(each_relation_follows_the_branch_that_knows_it),
        cmocka_unit_test(the_feed_asks_ahead_and_keeps_the_order),
        cmocka_unit_test(neighbours_with_one_subject_share_its_rows),
        cmocka_unit_test(a_pass_has_room_for_two_markers_of_each_pair),
        cmocka_unit_test(queries_follow_their_subjects_first_within_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
