/*
 * A Hugging Face tokenizer.json, in the byte-level or the byte-fallback form. The file's rules
 * (text_rules.h) rewrite a text and cut it into words, and byte-pair encoding (bpe.h) turns each
 * word into tokens.
 */
#ifndef EROS_KG_TEXT_TOKENIZER_H
#define EROS_KG_TEXT_TOKENIZER_H

#include "kg/text/bpe.h"

#define AUTO_TOKENIZER AUTO(release_tokenizer)

struct tokenizer;

struct tokenizer *tokenizer_read(const char *path, struct error *error);
/* Reads tokenizer.json in a model's folder. */
struct tokenizer *tokenizer_load(const char *folder, struct error *error);
void release_tokenizer(struct tokenizer **tokenizer);

/* All of tokenizer.json, without its layout. */
const char *tokenizer_description(const struct tokenizer *tokenizer);

/* Appends the special tokens that start a sequence, such as <s>. There may be none. */
int tokenizer_begin(const struct tokenizer *tokenizer, struct tokens *tokens, struct error *error);

/* Appends the tokens of a text. Text that spells a special token is encoded as plain text. */
int tokenizer_encode(const struct tokenizer *tokenizer, const char *text, struct tokens *tokens,
                     struct error *error);

#endif
