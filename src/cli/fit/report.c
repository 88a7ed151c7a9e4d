#include <math.h>

#include "cli/fit/question.h"
#include "cli/table.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#define REPORT_VERSION 1

static const char *const layout_names[] = {[LAYOUT_ONE_CARD] = "one_card",
                                           [LAYOUT_PIPELINE] = "pipeline",
                                           [LAYOUT_TENSOR] = "tensor",
                                           [LAYOUT_NONE] = "none"};

static void set_seconds(json_object *row, const char *key, double seconds)
{
    if (!isnan(seconds))
        json_set_real(row, key, seconds);
}

static json_object *layout_row(const struct estimate *estimate, enum layout layout, int cards)
{
    json_object *row = json_object_new_object();
    json_set_text(row, "layout", layout_names[layout]);
    json_set_integer(row, "cards", layout == LAYOUT_ONE_CARD ? 1 : cards);
    json_set_flag(row, "fits", estimate->fits);
    json_set_real(row, "weight_bytes", round(estimate->weight_bytes));
    json_set_real(row, "training_bytes", round(estimate->training_bytes));
    json_set_real(row, "activation_bytes", round(estimate->activation_bytes));
    json_set_real(row, "context_bytes", CONTEXT_BYTES);
    json_set_real(row, "bytes_per_card", round(estimate->total_bytes));
    set_seconds(row, "link_seconds", estimate->link_seconds);
    set_seconds(row, "pass_seconds", estimate->pass_seconds);
    set_seconds(row, "steady_seconds", estimate->steady_seconds);
    return row;
}

static void advise(json_object *report, const struct fit_question *question, enum layout choice)
{
    int cards = question->hardware.cards;
    char advice[256];
    if (choice == LAYOUT_ONE_CARD) {
        TEXT_PUT(advice, "It fits one card. Do not split it.");
    } else if (choice != LAYOUT_NONE) {
        TEXT_PUT(advice, "It does not fit one card. Use %s over %d.",
                 choice == LAYOUT_PIPELINE ? "a pipeline" : "tensor parallelism", cards);
    } else {
        int fewest = fewest_cards(&question->task, question->hardware);
        bool is_uneven = fewest && fewest < cards;
        TEXT_PUT(advice,
                 is_uneven ? "It cannot be shared out over %d cards" : "It does not fit %d cards",
                 cards);
        TEXT_APPEND(advice, fewest ? "; a pipeline needs %d." : ", nor a pipeline of any number.",
                    fewest);
        struct task lighter = question->task;
        lighter.precision = PRECISION_4;
        lighter.mode = lighter.mode == MODE_FULL ? MODE_LORA : lighter.mode;
        if (estimate_layout(&lighter, &question->hardware, LAYOUT_ONE_CARD).fits)
            TEXT_APPEND(advice, " 4-bit %s fits one.",
                        lighter.mode == MODE_LORA ? "LoRA" : "inference");
    }
    json_set_text(report, "choice", layout_names[choice]);
    json_set_text(report, "advice", advice);
}

static void judge_for_kg(json_object *verdict, const struct fit_question *question)
{
    struct error error;
    char advice[sizeof error.text + 32];
    bool can_run = fit_check_kg(question, &error) == 0;
    if (can_run)
        TEXT_PUT(advice, "eros-kg can run this%s.",
                 question->task.precision == PRECISION_4 ? " with --bits 4" : "");
    else
        TEXT_PUT(advice, "eros-kg cannot run this: %s.", error.text);
    json_set_flag(verdict, "can_run", can_run);
    json_set_text(verdict, "advice", advice);
}

json_object *fit_report(const struct fit_question *question)
{
    const struct hardware *hardware = &question->hardware;
    json_object *report = json_object_new_object();
    json_set_integer(report, "version", REPORT_VERSION);
    json_set_flag(report, "computed", true);
    json_set_real(report, "weights", model_weights(&question->task.model));
    json_set_integer(report, "tokens", question->task.tokens);
    json_set_real(report, "card_bytes", hardware->card_bytes);
    json_object *link = json_add_object(report, "link");
    json_set_text(link, "source", question->link);
    if (hardware->link_bytes_per_second > 0) {
        json_set_real(link, "bits_per_second", 8 * hardware->link_bytes_per_second);
        json_set_real(link, "round_trip_us", round(1e6 * hardware->round_trip_seconds));
    }
    json_object *rows = json_add_array(report, "layouts");
    struct estimate estimates[LAYOUT_COUNT];
    for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        estimates[layout] = estimate_layout(&question->task, hardware, layout);
        if (estimates[layout].possible)
            json_append(rows, layout_row(&estimates[layout], layout, hardware->cards));
    }
    advise(report, question, choose_layout(estimates));
    judge_for_kg(json_add_object(report, "eros_kg"), question);
    return report;
}

static const char *gigabytes(char *text, const json_object *row, const char *key)
{
    text_put(text, QUANTITY_SIZE, "%.2f GB", json_real(row, key) / 1e9);
    return text;
}

static const char *seconds(char *text, const json_object *row, const char *key)
{
    double value = json_real(row, key);
    if (value < 1)
        text_put(text, QUANTITY_SIZE, "%.3g ms", value * 1e3);
    else
        text_put(text, QUANTITY_SIZE, "%.2f s", value);
    return json_child(row, key) ? text : "?";
}

static void print_layouts(const json_object *rows)
{
    struct libscols_table *table = table_create((const char *[]){
        "LAYOUT", "CARDS", "PER CARD", "FITS", "ONE PASS", "ON LINK", "STEADY", NULL});
    JSON_FOREACH (row, rows) {
        char cells[4][QUANTITY_SIZE];
        const char *name = json_text(row, "layout");
        table_add(table,
                  (const char *[]){
                      text_equal(name, layout_names[LAYOUT_ONE_CARD]) ? "one card" : name,
                      json_object_get_string(json_child(row, "cards")),
                      gigabytes(cells[0], row, "bytes_per_card"),
                      json_flag(row, "fits") ? "yes" : "no", seconds(cells[1], row, "pass_seconds"),
                      seconds(cells[2], row, "link_seconds"),
                      seconds(cells[3], row, "steady_seconds"), NULL});
    }
    table_print(table);
}

void fit_print(const json_object *report)
{
    const json_object *link = json_child(report, "link"), *rows = json_child(report, "layouts");
    char cells[4][QUANTITY_SIZE];
    printf("%.3g billion weights, %d tokens a pass, cards of %s\n",
           json_real(report, "weights") / 1e9, (int)json_integer(report, "tokens"),
           gigabytes(cells[0], report, "card_bytes"));
    if (json_child(link, "bits_per_second"))
        printf("Link: %s, %s round trip (%s)\n\n",
               rate_text(cells[0], json_real(link, "bits_per_second")),
               latency_text(cells[1], json_real(link, "round_trip_us")), json_text(link, "source"));
    else
        printf("Link: unknown, so give --link for the splits' times\n  %s\n\n",
               json_text(link, "source"));
    print_layouts(rows);
    const json_object *whole = json_at(rows, 0);
    printf("\nOn one card: weights %s, training state %s,\nactivations %s, CUDA context %s.\n",
           gigabytes(cells[0], whole, "weight_bytes"), gigabytes(cells[1], whole, "training_bytes"),
           gigabytes(cells[2], whole, "activation_bytes"),
           gigabytes(cells[3], whole, "context_bytes"));
    puts("These figures are computed, not measured, and a real pass takes longer.\n");
    print_wrapped(0, json_text(json_child(report, "eros_kg"), "advice"));
    print_wrapped(0, json_text(report, "advice"));
}
