/* What tokenizer.json does to text before byte-pair encoding, as one chain of rules. Each rule
 * rewrites or cuts a piece of text and hands the results to the next. */
#ifndef EROS_KG_TEXT_TEXT_RULES_H
#define EROS_KG_TEXT_TEXT_RULES_H

#include "kg/text/bpe.h"

struct rule;

/* Reads "added_tokens", "normalizer" and "pre_tokenizer". The rules borrow from `tokenizer`. */
struct rule *rules_create(json_object *tokenizer, struct error *error);
void rules_destroy(struct rule *rules);

/* Appends the tokens of text in valid UTF-8. */
int rules_encode(const struct rule *rules, const struct bpe *bpe, const char *text,
                 struct tokens *tokens, struct error *error);

#endif
