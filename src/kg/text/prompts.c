#include "kg/text/prompts.h"

#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

static int encode(const struct prompts *prompts, const char *text, struct tokens *tokens,
                  struct error *error)
{
    if (tokenizer_encode(prompts->tokenizer, text, tokens, error) < 0)
        return -1;
    for (size_t i = 0; i < tokens->count; i++)
        if (tokens->ids[i] < 0 || tokens->ids[i] >= prompts->settings.vocabulary)
            return fail(error, "tokenizer.json gives token %d, but vocab_size in config.json is %d",
                        tokens->ids[i], prompts->settings.vocabulary);
    return 0;
}

static int survey_texts(struct prompts *prompts, struct error *error)
{
    int missing = 0;
    EVP_MD_CTX *digest = digest_start();
    for (int id = 0; id < prompts->entities->count; id++) {
        const char *text = names_text(&prompts->names, id);
        missing += !text;
        digest_add_text(&digest, text ? text : "");
    }
    if (missing && prompts->settings.entity_text.path)
        log_line("warning: %s has no text for %d of %d entities, so their labels are read instead",
                 prompts->settings.entity_text.path, missing, prompts->entities->count);
    return digest_finish(digest, prompts->digest, error);
}

int prompts_open(struct prompts *prompts, const struct prompt_settings *settings,
                 const char *base_folder, const struct vocabulary *entities, struct error *error)
{
    *prompts = (struct prompts){.settings = *settings, .entities = entities};
    if (!(prompts->tokenizer = tokenizer_load(base_folder, error)) ||
        !(prompts->of_entity = NEW(struct tokens, entities->count, error)) ||
        descriptions_load(&prompts->names, settings->entity_text, entities, error) < 0 ||
        tokenizer_begin(prompts->tokenizer, &prompts->opening, error) < 0 ||
        encode(prompts, "Pair:", &prompts->opening, error) < 0 ||
        encode(prompts, ".", &prompts->marker, error) < 0)
        return -1;
    if (!prompts->marker.count)
        return fail(error, "%s/tokenizer.json has no token for a full stop", base_folder);
    return survey_texts(prompts, error);
}

void prompts_free(struct prompts *prompts)
{
    for (int id = 0; prompts->of_entity && id < prompts->entities->count; id++)
        free(prompts->of_entity[id].ids);
    free(prompts->of_entity);
    free(prompts->opening.ids);
    free(prompts->marker.ids);
    names_free(&prompts->names);
    release_tokenizer(&prompts->tokenizer);
}

int prompts_longest(const struct prompts *prompts)
{
    return (int)prompts->opening.count + (prompts->settings.graph ? GRAPH_TOKENS : 0) +
           2 * (prompts->settings.entity_tokens + 1);
}

static void add_tokens(struct prompt *prompt, const int32_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        prompt->ids[prompt->count++] = ids[i];
}

static void add_marker(const struct prompts *prompts, struct prompt *prompt)
{
    prompt->ids[prompt->count++] = prompts->marker.ids[prompts->marker.count - 1];
}

static int add_entity(struct prompts *prompts, struct prompt *prompt, int id, struct error *error)
{
    struct tokens *tokens = &prompts->of_entity[id];
    if (!tokens->ids) {
        const char *text = names_text(&prompts->names, id), *label = prompts->entities->labels[id];
        AUTO_FREE char *spaced = text_format(" %s", text ? text : label);
        if ((spaced ? encode(prompts, spaced, tokens, error) : fail_memory(error)) < 0)
            return fail_in(error, "the text of '%s'", label);
    }
    add_tokens(prompt, tokens->ids, MIN(tokens->count, (size_t)prompts->settings.entity_tokens));
    add_marker(prompts, prompt);
    return 0;
}

static void add_graph_tokens(const struct prompts *prompts, struct prompt *prompt)
{
    prompt->first_graph_token = prompt->count;
    for (int i = 0; prompts->settings.graph && i < GRAPH_TOKENS; i++)
        add_marker(prompts, prompt);
}

static int word_pair(struct prompts *prompts, struct pair pair, struct prompt *prompt,
                     struct error *error)
{
    prompt->count = 0;
    add_tokens(prompt, prompts->opening.ids, prompts->opening.count);
    if (prompts->settings.version == PROMPT_GRAPH_FIRST)
        add_graph_tokens(prompts, prompt);
    if (add_entity(prompts, prompt, pair.subject, error) < 0)
        return -1;
    prompt->subject_marker = prompt->count - 1;
    if (prompts->settings.version != PROMPT_GRAPH_FIRST)
        add_graph_tokens(prompts, prompt);
    return add_entity(prompts, prompt, pair.object, error);
}

bool prompts_can_share(const struct prompts *prompts)
{
    return !prompts->settings.graph || prompts->settings.version != PROMPT_GRAPH_FIRST;
}

int prompts_pack(struct prompts *prompts, const struct pair *pairs, size_t count, int most_tokens,
                 enum packing packing, struct batch *batch, struct error *error)
{
    bool share = packing == PACK_SHARED && prompts_can_share(prompts);
    struct prompt prompt;
    batch_clear(batch);
    for (size_t i = 0; i < count; i++) {
        if (word_pair(prompts, pairs[i], &prompt, error) < 0)
            return -1;
        prompt.shareable = share ? prompt.subject_marker + 1 : 0;
        if (!batch_add(batch, &prompt, most_tokens))
            break;
    }
    return 0;
}
