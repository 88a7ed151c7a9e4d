/* Whether eros-kg's text branch can run the task. Only config.json is judged. */
#include "cli/fit/question.h"
#include "lib/base/text.h"
#include "lib/model/decoder_config.h"

static bool fits_one_card(const struct fit_question *question, enum precision precision)
{
    struct task task = question->task;
    task.precision = precision;
    return estimate_layout(&task, &question->hardware, LAYOUT_ONE_CARD).fits;
}

/* transformers 5 has dtype where version 4 had torch_dtype. */
static bool is_stored_in_fp32(const json_object *config)
{
    const char *key = json_child(config, "dtype") ? "dtype" : "torch_dtype";
    return text_equal(json_text(config, key), "float32");
}

/* Unless it quantises them, eros-kg holds the weights as they are stored. */
static int check_room(const struct fit_question *question, struct error *error)
{
    enum precision asked = question->task.precision;
    if (!fits_one_card(question, asked))
        error_set(error, 0, "it needs the whole model on one card");
    else if (asked == PRECISION_16 && is_stored_in_fp32(question->config) &&
             !fits_one_card(question, PRECISION_32))
        error_set(error, 0, "it keeps float32 weights as they are, and those do not fit one card");
    else
        return 0;
    if (fits_one_card(question, PRECISION_4))
        TEXT_APPEND(error->text, "; with --bits 4 it can");
    return -1;
}

int fit_check_kg(const struct fit_question *question, struct error *error)
{
    const struct task *task = &question->task;
    struct decoder_config decoder;
    if (decoder_config_read(&decoder, question->config, error) < 0)
        return -1;
    if (task->mode == MODE_FULL)
        return fail(error, "it trains only with LoRA");
    if (task->mode == MODE_LORA && task->rank > LORA_LARGEST_RANK)
        return fail(error, "its largest rank is %d", LORA_LARGEST_RANK);
    if (task->tokens > DECODER_MOST_TOKENS)
        return fail(error, "it reads at most %d tokens in a pass", DECODER_MOST_TOKENS);
    return check_room(question, error);
}
