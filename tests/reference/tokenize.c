/* tokenize MODEL TEXTS.json: prints the token ids of each text, as a JSON array of arrays. */
#include "kg/text/tokenizer.h"
#include "lib/base/log.h"

static int print_ids(const char *folder, const char *path, struct error *error)
{
    AUTO_TOKENIZER struct tokenizer *tokenizer = tokenizer_load(folder, error);
    AUTO_JSON json_object *texts = tokenizer ? json_load(path, 64 << 20, error) : NULL;
    if (!texts)
        return -1;
    AUTO_JSON json_object *all = json_object_new_array();
    JSON_FOREACH (text, texts) {
        struct tokens tokens = {0};
        bool failed = tokenizer_begin(tokenizer, &tokens, error) < 0 ||
                      tokenizer_encode(tokenizer, json_object_get_string(text), &tokens, error) < 0;
        AUTO_FREE int32_t *ids = tokens.ids;
        if (failed)
            return -1;
        json_object *row = json_append(all, json_object_new_array());
        for (size_t i = 0; i < tokens.count; i++)
            json_append(row, json_object_new_int(ids[i]));
    }
    puts(json_line(all));
    return 0;
}

int main(int argc, char **argv)
{
    struct error error = {.text = "usage: tokenize MODEL TEXTS.json"};
    if (argc == 3 && print_ids(argv[1], argv[2], &error) == 0)
        return 0;
    log_line("%s", error.text);
    return 1;
}
