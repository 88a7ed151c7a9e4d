/* The input is a tokenizer.json on one line, then a text to encode. */
#include <string.h>

#include "kg/text/tokenizer.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    size_t json_size = line_end ? (size_t)(line_end - data) : size;
    struct error error = {0};
    AUTO_TOKENIZER struct tokenizer *tokenizer = tokenizer_read(fuzz_file(data, json_size), &error);
    AUTO_FREE char *text = fuzz_text(data + json_size, size - json_size);
    if (!tokenizer)
        return 0;
    struct tokens tokens = {0};
    tokenizer_begin(tokenizer, &tokens, &error);
    tokenizer_encode(tokenizer, text, &tokens, &error);
    free(tokens.ids);
    return 0;
}
