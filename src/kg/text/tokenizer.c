#include "kg/text/tokenizer.h"

#include <string.h>

#include "kg/text/text_rules.h"
#include "kg/unicode.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
    MOST_FILE_BYTES = 64 << 20,
    MOST_PARSED_BYTES = 1 << 30,
    /* What json-c takes for an object, and for any other value, at most. */
    OBJECT_BYTES = 800,
    VALUE_BYTES = 200,
};

struct tokenizer {
    json_object *json;
    struct rule *rules;
    struct bpe *bpe;
    struct tokens beginning;
};

static int read_beginning(json_object *processor, struct tokens *tokens, struct error *error)
{
    const char *type = json_text(processor, "type");
    if (processor && !text_list_has("Sequence,ByteLevel,TemplateProcessing", type))
        return fail(error, "the post_processor \"%s\" is not supported", type);
    JSON_FOREACH (member, json_child(processor, "processors"))
        if (read_beginning(member, tokens, error) < 0)
            return -1;

    json_object *template = json_child(processor, "single"), *item;
    for (size_t i = 0; (item = json_child(json_at(template, i), "SpecialToken")); i++) {
        json_object *token =
            json_child(json_child(processor, "special_tokens"), json_text(item, "id"));
        JSON_FOREACH (id, json_child(token, "ids"))
            if (tokens_add(tokens, json_object_get_int(id), error) < 0)
                return -1;
    }
    return 0;
}

/* Parsed, a file may take 300 times its size, so its values are counted first. */
static json_object *parse(const char *text, size_t size, struct error *error)
{
    size_t parsed = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '{')
            parsed += OBJECT_BYTES;
        else if (text[i] == ',' || text[i] == '[')
            parsed += VALUE_BYTES;
    }
    if (parsed > MOST_PARSED_BYTES) {
        error_set(error, 0, "its values would take more than the limit of %d bytes of memory",
                  MOST_PARSED_BYTES);
        return NULL;
    }
    /* The rules splice the file's strings into texts that PCRE2 then reads unchecked. */
    if (unicode_check(text, size, error) < 0)
        return NULL;
    const char *start = text_after_mark(text);
    return json_parse(start, size - (start - text), error);
}

static int read_tokenizer(struct tokenizer *tokenizer, const char *path, struct error *error)
{
    if (!tokenizer || !path)
        return fail_memory(error);
    size_t size;
    AUTO_FREE char *text = file_read(path, MOST_FILE_BYTES, &size, error);
    if (!text)
        return -1;
    json_object *json = tokenizer->json = parse(text, size, error);
    if (!json || !(tokenizer->bpe = bpe_create(json_child(json, "model"), error)) ||
        !(tokenizer->rules = rules_create(json, error)) ||
        read_beginning(json_child(json, "post_processor"), &tokenizer->beginning, error) < 0)
        return fail_in(error, "%s", path);
    return 0;
}

struct tokenizer *tokenizer_read(const char *path, struct error *error)
{
    struct tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (read_tokenizer(tokenizer, path, error) < 0)
        release_tokenizer(&tokenizer);
    return tokenizer;
}

struct tokenizer *tokenizer_load(const char *folder, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/tokenizer.json", folder);
    return tokenizer_read(path, error);
}

void release_tokenizer(struct tokenizer **tokenizer)
{
    if (!*tokenizer)
        return;
    rules_destroy((*tokenizer)->rules);
    bpe_destroy((*tokenizer)->bpe);
    json_object_put((*tokenizer)->json);
    free((*tokenizer)->beginning.ids);
    free(*tokenizer);
    *tokenizer = NULL;
}

const char *tokenizer_description(const struct tokenizer *tokenizer)
{
    return json_line(tokenizer->json);
}

int tokenizer_begin(const struct tokenizer *tokenizer, struct tokens *tokens, struct error *error)
{
    for (size_t i = 0; i < tokenizer->beginning.count; i++)
        if (tokens_add(tokens, tokenizer->beginning.ids[i], error) < 0)
            return -1;
    return 0;
}

int tokenizer_encode(const struct tokenizer *tokenizer, const char *text, struct tokens *tokens,
                     struct error *error)
{
    if (unicode_check(text, strlen(text), error) < 0)
        return -1;
    return rules_encode(tokenizer->rules, tokenizer->bpe, text, tokens, error);
}
